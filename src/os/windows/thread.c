#include "os/thread.h"

#include "os/library.h"
#include "os/thread_system.h"

#include <errno.h>
#include <process.h>
#include <stdlib.h>
#include <windows.h>

void opn_lock(opn_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }

bool opn_try_lock(opn_mutex *mutex) { return TryAcquireSRWLockExclusive((SRWLOCK *)mutex); }

void opn_unlock(opn_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void opn_wait(opn_condition *condition, opn_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

bool opn_wait_until(opn_condition *condition, opn_mutex *mutex, double deadline)
{
    const double longest = 3600;
    double left = deadline - opn_now();
    if (left <= 0)
        return false;
    DWORD milliseconds = (DWORD)((left < longest ? left : longest) * 1000) + 1;
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
    return opn_now() < deadline;
}

void opn_wake_one(opn_condition *condition) { WakeConditionVariable((CONDITION_VARIABLE *)condition); }

void opn_wake_all(opn_condition *condition) { WakeAllConditionVariable((CONDITION_VARIABLE *)condition); }

long opn_atomic_add(opn_atomic *atomic, long amount) { return InterlockedExchangeAdd(&atomic->value, amount) + amount; }

long opn_atomic_get(opn_atomic *atomic) { return InterlockedCompareExchange(&atomic->value, 0, 0); }

void opn_atomic_set(opn_atomic *atomic, long value) { InterlockedExchange(&atomic->value, value); }

static unsigned __stdcall run_thread(void *launch)
{
    opn_thread_main(launch);
    return 0;
}

int opn_thread_create(void *launch, opn_thread **thread)
{
    const unsigned flags = STACK_SIZE_PARAM_IS_A_RESERVATION;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives the handle as a number */
    *thread = (opn_thread *)_beginthreadex(NULL, OPN_THREAD_STACK_BYTES, run_thread, launch, flags, NULL);
    return *thread ? 0 : errno;
}

/* Before Windows 10 1709, SetThreadDescription can only be found at run time, if at all. */
void opn_thread_set_name(const char *name)
{
    typedef HRESULT(WINAPI * set_description_function)(HANDLE thread, const wchar_t *description);
    opn_library *kernel = (opn_library *)GetModuleHandleW(L"kernelbase.dll");
    set_description_function set = (set_description_function)opn_library_find(kernel, "SetThreadDescription");
    wchar_t wide[16];
    if (set && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, (int)OPN_COUNT(wide)))
        set(GetCurrentThread(), wide);
}

bool opn_thread_set_priority(opn_priority priority)
{
    static const int levels[] = {[OPN_PRIORITY_NORMAL] = THREAD_PRIORITY_NORMAL,
                                 [OPN_PRIORITY_HIGH] = THREAD_PRIORITY_HIGHEST,
                                 [OPN_PRIORITY_REAL_TIME] = THREAD_PRIORITY_TIME_CRITICAL};
    return SetThreadPriority(GetCurrentThread(), levels[priority]);
}

/* On Windows, a new thread starts at normal priority and without a name. */
void opn_thread_hide_inherited(opn_inherited *saved) { (void)saved; }
void opn_thread_restore_inherited(const opn_inherited *saved) { (void)saved; }

/* MinGW's _Thread_local needs winpthreads, and leaves a destructor behind in an unloaded DLL. A TLS index does neither.
 * Without an index, reads give NULL, so nested calls just save the state again. */
static volatile DWORD local_index = TLS_OUT_OF_INDEXES;

static void free_local_index(void)
{
    const DWORD index = local_index;
    local_index = TLS_OUT_OF_INDEXES;
    TlsFree(index);
}

static BOOL CALLBACK allocate_local_index(INIT_ONCE *once, void *argument, void **context)
{
    (void)once, (void)argument, (void)context;
    local_index = TlsAlloc();
    (void)atexit(free_local_index); /* in a DLL, it runs when the DLL is unloaded */
    return TRUE;
}

void *opn_thread_get_local(void)
{
    static INIT_ONCE once;
    if (local_index == TLS_OUT_OF_INDEXES)
        InitOnceExecuteOnce(&once, allocate_local_index, NULL, NULL);
    return TlsGetValue(local_index);
}

void opn_thread_set_local(void *value) { TlsSetValue(local_index, value); }

size_t opn_thread_get_free_stack(void)
{
    ULONG_PTR bottom = 0, top = 0;
    GetCurrentThreadStackLimits(&bottom, &top);
    const size_t left = (ULONG_PTR)&bottom - bottom;
    return left < top - bottom ? left : SIZE_MAX;
}

void opn_thread_join(opn_thread *thread)
{
    if (!thread)
        return;
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

int opn_processor_count(void)
{
    DWORD_PTR process = 0, system = 0;
    int count = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
    for (; process; process &= process - 1)
        count++;
    /* The mask is zero for a process that spans processor groups. */
    return count ? count : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double opn_now(void)
{
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}
