/* One thread that does the device's part of a stream's frames, one after another. pace.h says when that is faster.
 *
 * The threads that ask do the rest of their frames meanwhile, such as converting pixels. */
#ifndef ORTPIN_SRC_STREAM_TURNS_H
#define ORTPIN_SRC_STREAM_TURNS_H

#include "os/thread.h"

/* Starts zeroed, with no thread. */
typedef struct opn_turns {
    opn_mutex lock;
    opn_condition has_work;
    struct opn_turn *waiting;
    opn_thread *thread;
    bool is_stopping;
} opn_turns;

/* Starts the thread ahead of time. */
ortpin_status opn_turns_start(opn_turns *turns, ortpin_error *error);

/* Returns once the work is done, or fails if it is cancelled before it has begun. If the thread cannot start, the
 * caller does the work. Many threads may call at once. */
ortpin_status opn_turns_run(opn_turns *turns, void (*work)(void *), void *argument, ortpin_cancel *cancel,
                            ortpin_error *error);

void opn_turns_stop(opn_turns *turns);

#endif
