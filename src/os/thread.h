/* Threads, locks, atomics and the clock. */
#ifndef ORTPIN_SRC_OS_THREAD_H
#define ORTPIN_SRC_OS_THREAD_H

#include "base/error.h"

#include <stdbool.h>

/* Zero-initialise both. They need no cleanup. A mutex is not recursive. */
typedef struct opn_mutex {
    void *storage[6];
} opn_mutex;

typedef struct opn_condition {
    void *storage[6];
} opn_condition;

void opn_lock(opn_mutex *mutex);
bool opn_try_lock(opn_mutex *mutex);
void opn_unlock(opn_mutex *mutex);

/* Both waits may wake spuriously. opn_wait_until returns false once opn_now() has passed the deadline. */
void opn_wait(opn_condition *condition, opn_mutex *mutex);
bool opn_wait_until(opn_condition *condition, opn_mutex *mutex, double deadline);
void opn_wake_one(opn_condition *condition);
void opn_wake_all(opn_condition *condition);

/* The operations are sequentially consistent. opn_atomic_add returns the new value. */
typedef struct opn_atomic {
    volatile long value;
} opn_atomic;

long opn_atomic_add(opn_atomic *atomic, long amount);
long opn_atomic_get(opn_atomic *atomic);
void opn_atomic_set(opn_atomic *atomic, long value);

/* These two keep a core busy, to save the tens of microseconds that a sleeping thread takes to wake. */

/* Locks the mutex, and sleeps only if that takes more than a moment. */
void opn_lock_eagerly(opn_mutex *mutex);

/* Releases the mutex until the counter changes or opn_now() passes the deadline. The counter only changes under that
 * mutex, so after false the caller may sleep without missing a change. */
bool opn_poll(opn_atomic *counter, opn_mutex *mutex, double deadline);

typedef struct opn_thread opn_thread;

typedef enum opn_priority {
    OPN_PRIORITY_NORMAL,
    OPN_PRIORITY_HIGH,     /* nice -10, or THREAD_PRIORITY_HIGHEST */
    OPN_PRIORITY_REAL_TIME /* SCHED_FIFO 1, below any audio callback; or THREAD_PRIORITY_TIME_CRITICAL */
} opn_priority;

/* Starts a thread with a large stack, the state that os/host_state.h describes, and a name of up to 15 ASCII
 * characters for debuggers and profilers. The thread never inherits real-time scheduling. If the system refuses the
 * priority, the thread still starts. */
ortpin_status opn_thread_start(const char *name, opn_priority priority, void (*run)(void *), void *argument,
                               opn_thread **thread, ortpin_error *error);

/* Sets the priority of the calling thread, which must be one of ortpin's own. False if the system refused; on Linux the
 * thread then has the nearest priority that it is allowed. */
bool opn_thread_set_priority(opn_priority priority);

/* Waits for the thread to end, and frees it. Accepts NULL. */
void opn_thread_join(opn_thread *thread);

/* The logical processors that this process may use. */
int opn_processor_count(void);

/* Seconds on a monotonic clock. */
double opn_now(void);

#endif
