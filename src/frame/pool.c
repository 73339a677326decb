#include "frame/pool.h"

#define POLL_SECONDS 0.0005
#define BUSY_SECONDS 0.002 /* without a longer pause than POLL_SECONDS */

/* It lives on the stack of the thread that asked, and is listed while some items are unclaimed. */
typedef struct opn_task {
    opn_work work;
    const void *user;
    size_t count, piece, claimed, done;
    bool is_polled; /* it began while the pool was busy */
    struct opn_task *next;
} opn_task;

static opn_task **find_link(opn_pool *pool, const opn_task *task)
{
    opn_task **link = &pool->tasks;
    while (*link != task)
        link = &(*link)->next;
    return link;
}

static bool is_busy(const opn_pool *pool, double now)
{
    return pool->most_polling && now - pool->busy_since > BUSY_SECONDS;
}

/* The lock is held before and after. */
static void do_piece(opn_pool *pool, opn_task *task)
{
    const size_t first = task->claimed;
    const size_t end = task->count - first > task->piece ? first + task->piece : task->count;
    task->claimed = end;
    if (end == task->count)
        *find_link(pool, task) = task->next;
    opn_unlock(&pool->lock);
    task->work(task->user, first, end);
    (task->is_polled ? opn_lock_eagerly : opn_lock)(&pool->lock);
    task->done += end - first;
    if (task->done < task->count)
        return;
    opn_atomic_add(&pool->end_count, 1);
    opn_wake_all(&pool->has_finished);
}

/* Whether a task has begun meanwhile, or the pool is stopping. */
static bool poll_for_task(opn_pool *pool)
{
    const double now = opn_now();
    if (!is_busy(pool, now) || pool->polling_count >= pool->most_polling)
        return false;
    pool->polling_count++;
    const bool has_begun = opn_poll(&pool->begun_count, &pool->lock, now + POLL_SECONDS);
    pool->polling_count--;
    return has_begun || pool->is_stopping;
}

static void help(void *argument)
{
    opn_pool *pool = argument;
    opn_lock(&pool->lock);
    while (!pool->is_stopping) {
        if (pool->tasks)
            do_piece(pool, pool->tasks);
        else if (!poll_for_task(pool))
            opn_wait(&pool->has_work, &pool->lock);
    }
    opn_unlock(&pool->lock);
}

void opn_pool_allow_polling(opn_pool *pool, int thread_count)
{
    opn_lock(&pool->lock);
    pool->most_polling = thread_count;
    opn_unlock(&pool->lock);
}

ortpin_status opn_pool_grow(opn_pool *pool, size_t bytes, ortpin_error *error)
{
    if (bytes / OPN_SMALL_PIECE_SIZE < 2)
        return ORTPIN_OK;
    int wanted = opn_processor_count() - 1;
    wanted = wanted > OPN_MAX_HELPERS ? OPN_MAX_HELPERS : wanted;
    ortpin_status status = ORTPIN_OK;
    opn_lock(&pool->lock);
    while (!status && pool->thread_count < wanted &&
           (size_t)pool->thread_count + 1 <
               bytes / (pool->thread_count < pool->most_polling ? OPN_SMALL_PIECE_SIZE : OPN_PIECE_SIZE)) {
        status = opn_thread_start("ortpin-pixels", OPN_PRIORITY_NORMAL, help, pool, &pool->threads[pool->thread_count],
                                  error);
        pool->thread_count += !status;
    }
    opn_unlock(&pool->lock);
    return status;
}

/* Lists the task, and wakes a thread for each further piece that no polling thread will take. */
static void begin_task(opn_pool *pool, opn_task *task, size_t item_size)
{
    const double now = opn_now();
    if (!pool->running_count++ && now - pool->last_end > POLL_SECONDS)
        pool->busy_since = now;
    task->is_polled = is_busy(pool, now);
    task->piece = ((task->is_polled ? OPN_SMALL_PIECE_SIZE : OPN_PIECE_SIZE) + item_size - 1) / item_size;
    const size_t pieces = task->count / task->piece;
    if (pieces < 2)
        task->piece = task->count;
    *find_link(pool, NULL) = task;
    opn_atomic_add(&pool->begun_count, 1);
    /* A thread that may not poll is only worth waking for a large piece. */
    const size_t large_pieces = task->count * item_size / OPN_PIECE_SIZE, pollers = (size_t)pool->most_polling + 1;
    const size_t most = large_pieces > pollers ? large_pieces : pollers, sharers = pieces < most ? pieces : most;
    if (sharers > (size_t)pool->thread_count)
        opn_wake_all(&pool->has_work);
    else
        for (size_t awake = 1 + (size_t)pool->polling_count; awake < sharers; awake++)
            opn_wake_one(&pool->has_work);
}

void opn_pool_run(opn_pool *pool, opn_work work, const void *user, size_t count, size_t item_size)
{
    if (count < 2 || count * item_size < 2 * (size_t)OPN_SMALL_PIECE_SIZE) {
        work(user, 0, count);
        return;
    }
    opn_task task = {.work = work, .user = user, .count = count};
    opn_lock_eagerly(&pool->lock);
    begin_task(pool, &task, item_size);
    while (task.claimed < count)
        do_piece(pool, &task);
    const double poll_end = opn_now() + POLL_SECONDS;
    while (task.done < count)
        if (!task.is_polled || !opn_poll(&pool->end_count, &pool->lock, poll_end))
            opn_wait(&pool->has_finished, &pool->lock);
    pool->running_count--;
    pool->last_end = opn_now();
    opn_unlock(&pool->lock); // NOLINT(clang-analyzer-core.StackAddressEscape): the last claim unlisted the task
}

void opn_pool_stop(opn_pool *pool)
{
    opn_lock(&pool->lock);
    pool->is_stopping = true;
    opn_wake_all(&pool->has_work);
    opn_unlock(&pool->lock);
    for (int index = 0; index < pool->thread_count; index++)
        opn_thread_join(pool->threads[index]);
}
