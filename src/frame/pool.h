/* Threads that share a large copy or conversion with the thread that asks for it. */
#ifndef ORTPIN_SRC_FRAME_POOL_H
#define ORTPIN_SRC_FRAME_POOL_H

#include "os/thread.h"

/* A few threads fill the memory's bandwidth. */
enum { OPN_MAX_HELPERS = 7 };

/* The bytes that take about as long to move as a thread takes to wake, and as a polling one takes to start. */
enum { OPN_PIECE_SIZE = 384 * 1024, OPN_SMALL_PIECE_SIZE = 96 * 1024 };

/* Starts zeroed, with no threads. */
typedef struct opn_pool {
    opn_mutex lock;
    opn_condition has_work;
    opn_condition has_finished;
    struct opn_task *tasks;
    opn_thread *threads[OPN_MAX_HELPERS];
    int thread_count;
    bool is_stopping;

    size_t most_bytes;                  /* that it has grown for */
    size_t most_polling, polling_count; /* of its threads */
    int running_count;                  /* of tasks */
    double busy_since, last_end;        /* when tasks began to follow each other closely, and when the latest ended */
    opn_atomic begun_count, end_count;  /* of tasks, for threads that poll */
} opn_pool;

/* Does the items from `first` up to, but not including, `end`. */
typedef void (*opn_work)(const void *user, size_t first, size_t end);

/* Lets that many threads poll for the next task, which smaller tasks can then be shared with. They only do so while the
 * pool is *busy*: tasks have kept coming for a while, with pauses of less than a millisecond. */
void opn_pool_allow_polling(opn_pool *pool, int thread_count);

/* Starts the threads that are missing for work that moves this many bytes. */
ortpin_status opn_pool_grow(opn_pool *pool, size_t bytes, ortpin_error *error);

/* Does `count` items that each move `item_size` bytes, and returns when all are done. Many threads may call at once. */
void opn_pool_run(opn_pool *pool, opn_work work, const void *user, size_t count, size_t item_size);

void opn_pool_stop(opn_pool *pool);

#endif
