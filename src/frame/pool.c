#include "frame/pool.h"

#define POLL_SECONDS 0.001
#define BUSY_SECONDS 0.004 /* without a longer pause than POLL_SECONDS */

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

/* The threads worth giving a part of that many bytes. Only those that may poll are worth a small piece. */
static size_t count_helpers(const opn_pool *pool, size_t bytes, bool may_poll)
{
    const size_t large_pieces = bytes / OPN_PIECE_SIZE, small_pieces = may_poll ? bytes / OPN_SMALL_PIECE_SIZE : 0;
    const size_t polled = small_pieces < pool->most_polling + 1 ? small_pieces : pool->most_polling + 1;
    const size_t pieces = large_pieces > polled ? large_pieces : polled;
    return pieces ? pieces - 1 : 0;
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

/* Up to the most that the processors allow. The lock is held. */
static ortpin_status start_threads(opn_pool *pool, size_t wanted, ortpin_error *error)
{
    for (; (size_t)pool->thread_count < wanted && pool->thread_count < OPN_MAX_HELPERS &&
           pool->thread_count + 1 < opn_processor_count();
         pool->thread_count++)
        OPN_TRY(opn_thread_start("ortpin-pixels", OPN_PRIORITY_NORMAL, help, pool, &pool->threads[pool->thread_count],
                                 error));
    return ORTPIN_OK;
}

ortpin_status opn_pool_grow(opn_pool *pool, size_t bytes, ortpin_error *error)
{
    opn_lock(&pool->lock);
    pool->most_bytes = bytes > pool->most_bytes ? bytes : pool->most_bytes;
    const ortpin_status status = start_threads(pool, count_helpers(pool, bytes, true), error);
    opn_unlock(&pool->lock);
    return status;
}

void opn_pool_allow_polling(opn_pool *pool, int thread_count)
{
    opn_lock(&pool->lock);
    pool->most_polling = (size_t)thread_count;
    (void)start_threads(pool, count_helpers(pool, pool->most_bytes, true), NULL); /* fewer will do */
    opn_unlock(&pool->lock);
}

/* Lists the task, and wakes the threads that it needs besides those that poll. */
static void begin_task(opn_pool *pool, opn_task *task, size_t item_size)
{
    const double now = opn_now();
    if (!pool->running_count++ && now - pool->last_end > POLL_SECONDS)
        pool->busy_since = now;
    task->is_polled = is_busy(pool, now);
    const size_t helpers = count_helpers(pool, task->count * item_size, task->is_polled);
    const size_t piece_size = task->is_polled ? OPN_SMALL_PIECE_SIZE : OPN_PIECE_SIZE;
    task->piece = helpers ? (piece_size + item_size - 1) / item_size : task->count;
    *find_link(pool, NULL) = task;
    opn_atomic_add(&pool->begun_count, 1);
    if (helpers >= (size_t)pool->thread_count)
        opn_wake_all(&pool->has_work);
    else
        for (size_t awake = pool->polling_count; awake < helpers; awake++)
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
