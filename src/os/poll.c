/* Waiting without sleeping, for thread.h. */
#include "os/thread.h"

#define EAGER_SECONDS 0.00002

void opn_lock_eagerly(opn_mutex *mutex)
{
    if (opn_try_lock(mutex))
        return;
    for (const double deadline = opn_now() + EAGER_SECONDS; opn_now() < deadline;)
        if (opn_try_lock(mutex))
            return;
    opn_lock(mutex);
}

bool opn_poll(opn_atomic *counter, opn_mutex *mutex, double deadline)
{
    const long before = opn_atomic_get(counter);
    opn_unlock(mutex);
    while (opn_atomic_get(counter) == before && opn_now() < deadline)
        continue;
    opn_lock_eagerly(mutex);
    return opn_atomic_get(counter) != before;
}
