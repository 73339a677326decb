#include "os/thread.h"

#include "os/posix/posix.h"
#include "os/thread_system.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* On Linux the static initialisers of both are all zeros. */
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(opn_mutex), "a mutex must fit its storage");
_Static_assert(sizeof(pthread_cond_t) <= sizeof(opn_condition), "a condition must fit its storage");

void opn_lock(opn_mutex *mutex) { pthread_mutex_lock((pthread_mutex_t *)mutex); }

bool opn_try_lock(opn_mutex *mutex) { return !pthread_mutex_trylock((pthread_mutex_t *)mutex); }

void opn_unlock(opn_mutex *mutex) { pthread_mutex_unlock((pthread_mutex_t *)mutex); }

void opn_wait(opn_condition *condition, opn_mutex *mutex)
{
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex);
}

bool opn_wait_until(opn_condition *condition, opn_mutex *mutex, double deadline)
{
    const double longest = 3600;
    double now = opn_now();
    if (deadline <= now)
        return false;
    double end = deadline < now + longest ? deadline : now + longest;
    struct timespec time = {.tv_sec = (time_t)end};
    time.tv_nsec = (long)((end - (double)time.tv_sec) * 1e9);
    pthread_cond_clockwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, CLOCK_MONOTONIC, &time);
    return opn_now() < deadline;
}

void opn_wake_one(opn_condition *condition) { pthread_cond_signal((pthread_cond_t *)condition); }

void opn_wake_all(opn_condition *condition) { pthread_cond_broadcast((pthread_cond_t *)condition); }

long opn_atomic_add(opn_atomic *atomic, long amount)
{
    return __atomic_add_fetch(&atomic->value, amount, __ATOMIC_SEQ_CST);
}

long opn_atomic_get(opn_atomic *atomic) { return __atomic_load_n(&atomic->value, __ATOMIC_SEQ_CST); }

void opn_atomic_set(opn_atomic *atomic, long value) { __atomic_store_n(&atomic->value, value, __ATOMIC_SEQ_CST); }

static void *run_thread(void *launch)
{
    opn_thread_main(launch);
    return NULL;
}

int opn_thread_create(void *launch, opn_thread **thread)
{
    pthread_t id = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, OPN_THREAD_STACK_BYTES);
    int code = pthread_create(&id, &attributes, run_thread, launch);
    pthread_attr_destroy(&attributes);
    *thread = code ? NULL : (opn_thread *)id; /* NOLINT(performance-no-int-to-ptr): it is an address */
    return code;
}

void opn_thread_set_name(const char *name) { pthread_setname_np(pthread_self(), name); }

/* On Linux, the process id 0 in the scheduling calls means the calling thread alone. */
static bool set_policy(int policy, int priority)
{
    return !sched_setscheduler(0, policy, &(struct sched_param){.sched_priority = priority});
}

static bool is_real_time(int policy) { return policy == SCHED_FIFO || policy == SCHED_RR; }

void opn_thread_limit_priority(pid_t process)
{
    errno = 0;
    const int usual = getpriority(PRIO_PROCESS, (id_t)process), own = getpriority(PRIO_PROCESS, 0);
    if (!errno && own < usual)
        setpriority(PRIO_PROCESS, 0, usual);
}

/* SCHED_RESET_ON_FORK keeps a policy from new threads. Clearing that flag needs a privilege. */
bool opn_thread_set_priority(opn_priority priority)
{
    if (priority == OPN_PRIORITY_REAL_TIME && set_policy(SCHED_FIFO | SCHED_RESET_ON_FORK, 1))
        return true;
    const int policy = sched_getscheduler(0);
    if (is_real_time(policy & ~SCHED_RESET_ON_FORK))
        set_policy(SCHED_OTHER | (policy & SCHED_RESET_ON_FORK), 0);
    if (priority == OPN_PRIORITY_NORMAL)
        opn_thread_limit_priority(getpid());
    return priority == OPN_PRIORITY_NORMAL || (!setpriority(PRIO_PROCESS, 0, -10) && priority == OPN_PRIORITY_HIGH);
}

/* A thread may return to a priority within its limit. Above the limit it needs a privilege, which it has if it may
 * raise its priority. */
static bool may_return_to(int policy, int priority)
{
    struct rlimit limit;
    return (!getrlimit(RLIMIT_RTPRIO, &limit) && limit.rlim_cur >= (rlim_t)priority) ||
           set_policy(policy, priority + 1);
}

void opn_thread_hide_inherited(opn_inherited *saved)
{
    *saved = (opn_inherited){0};
    /* The main thread's name is the process's name, so it stays. */
    if (gettid() != getpid() && !pthread_getname_np(pthread_self(), saved->name, sizeof saved->name))
        opn_thread_set_name("ortpin-runtime");
    const int policy = sched_getscheduler(0);
    struct sched_param current;
    if (is_real_time(policy) && !sched_getparam(0, &current) && may_return_to(policy, current.sched_priority)) {
        saved->policy = policy;
        saved->priority = current.sched_priority;
        set_policy(SCHED_OTHER, 0);
    }
}

void opn_thread_restore_inherited(const opn_inherited *saved)
{
    if (saved->policy)
        set_policy(saved->policy, saved->priority);
    if (*saved->name)
        opn_thread_set_name(saved->name);
}

static _Thread_local struct {
    void *pointer;
    bool has_asked_for_stack;
    void *stack_bottom;
    size_t stack_size;
} local;

void *opn_thread_get_local(void) { return local.pointer; }

void opn_thread_set_local(void *value) { local.pointer = value; }

/* The bounds are read once for each thread: for the main thread, glibc parses /proc/self/maps. */
size_t opn_thread_get_free_stack(void)
{
    pthread_attr_t attributes;
    if (!local.has_asked_for_stack && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &local.stack_bottom, &local.stack_size);
        pthread_attr_destroy(&attributes);
    }
    local.has_asked_for_stack = true;
    const size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)local.stack_bottom;
    return left < local.stack_size ? left : SIZE_MAX;
}

void opn_thread_join(opn_thread *thread)
{
    if (thread)
        pthread_join((pthread_t)thread, NULL);
}

int opn_processor_count(void)
{
    cpu_set_t sets[8];
    return sched_getaffinity(0, sizeof sets, sets) ? 1 : CPU_COUNT_S(sizeof sets, sets);
}

double opn_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
