#include "stream/calls.h"

#include "base/calls.h"
#include "base/structs.h"
#include "os/cancel.h"
#include "os/host_state.h"
#include "stream/items.h"
#include "stream/stream.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define POLL_SECONDS 0.01
#define BRIEF_SECONDS 0.001
#define NEVER DBL_MAX

/* A thread that is in a call. It holds the stream's lock throughout, except while it sleeps, works or calls back. */
typedef struct caller {
    opn_watcher watcher; /* first, so that it leads to this struct */
    ortpin_stream *stream;
    opn_stream_core *core;
    ortpin_wait_options options;
    opn_job *job; /* while the caller's cancel token applies to it */
    bool has_cancelled;
    double deadline;
    double next_poll;
    double reported;
} caller;

/* A caller that has cancelled waits for the job's end, however long that takes. */
static void cancel_call(caller *self)
{
    self->has_cancelled = true;
    self->deadline = NEVER;
    if (self->job)
        opn_job_cancel(self->job);
    opn_wake_all(&self->core->changed);
}

static void on_cancel_request(opn_watcher *watcher)
{
    caller *self = (caller *)watcher;
    opn_lock(&self->core->lock);
    cancel_call(self);
    opn_unlock(&self->core->lock);
}

static ortpin_status read_wait_arguments(ortpin_stream *stream, const ortpin_wait_options *options, int64_t timeout_ms,
                                         caller *self, ortpin_error *error)
{
    *self = (caller){.watcher = {on_cancel_request},
                     .stream = stream,
                     .core = &stream->core,
                     .deadline = timeout_ms < 0 ? NEVER : opn_now() + (double)timeout_ms / 1000};
    OPN_TRY(opn_check_range("timeout_ms", timeout_ms, ORTPIN_FOREVER, INT64_MAX, error));
    return OPN_READ(ortpin_wait_options, &self->options, options, error);
}

void opn_stream_enter(ortpin_stream *stream)
{
    opn_lock(&stream->core.lock);
    stream->callers++;
    opn_unlock(&stream->core.lock);
}

ortpin_status opn_stream_leave(ortpin_stream *stream, ortpin_status status)
{
    opn_lock(&stream->core.lock);
    if (!--stream->callers && stream->is_closing)
        opn_wake_all(&stream->core.changed);
    opn_unlock(&stream->core.lock);
    return status;
}

/* A token's lock is taken before the stream's, so the token is watched and unwatched without the latter. */
static void begin_call(caller *self)
{
    opn_stream_enter(self->stream);
    opn_cancel_watch(self->options.cancel, &self->watcher);
    opn_lock(&self->core->lock);
}

static ortpin_status end_call(caller *self, ortpin_status status)
{
    self->job = NULL;
    opn_unlock(&self->core->lock);
    opn_cancel_unwatch(self->options.cancel, &self->watcher);
    return opn_stream_leave(self->stream, status);
}

static void attach(caller *self, opn_job *job)
{
    self->job = job;
    if (self->has_cancelled)
        opn_job_cancel(job);
}

static bool reports_progress(const caller *self) { return self->options.progress && !self->has_cancelled; }

/* Calls the progress callback if that is due, and returns whether it did. */
static bool report_progress(caller *self, double progress)
{
    if (!reports_progress(self) || (progress <= self->reported && opn_now() < self->next_poll))
        return false;
    opn_unlock(&self->core->lock);
    opn_host_state *host = opn_host_begin_callback();
    const bool cancels = self->options.progress(self->options.user, progress);
    opn_host_end_callback(host);
    opn_lock(&self->core->lock);
    self->reported = progress;
    self->next_poll = opn_now() + POLL_SECONDS;
    if (cancels)
        cancel_call(self);
    return true;
}

static void report_queued(const caller *self)
{
    if (!self->options.queued)
        return;
    opn_unlock(&self->core->lock);
    opn_host_state *host = opn_host_begin_callback();
    self->options.queued(self->options.user);
    opn_host_end_callback(host);
    opn_lock(&self->core->lock);
}

/* Sleeps until something changes or progress is due. False once the deadline has passed. */
static bool sleep_a_while(const caller *self)
{
    const double now = opn_now();
    if (now >= self->deadline)
        return false;
    const double wake = reports_progress(self) ? self->next_poll : now + 3600;
    opn_wait_until(&self->core->changed, &self->core->lock, wake < self->deadline ? wake : self->deadline);
    return true;
}

static ortpin_status reserve_job(caller *self, bool has_ticket, opn_job **reserved, ortpin_error *error)
{
    const opn_stream_core *core = self->core;
    while (!self->stream->is_closing) {
        for (opn_job *job = core->jobs; job < core->jobs + core->job_count; job++)
            if (job->stage == OPN_JOB_FREE && job->has_ticket == has_ticket) {
                job->stage = OPN_JOB_RESERVED;
                *reserved = job;
                return ORTPIN_OK;
            }
        if (!self->has_cancelled && !report_progress(self, 0) && !sleep_a_while(self))
            return OPN_FAIL(error, ORTPIN_ERROR_BUSY,
                            "The stream has %d frames in flight, which is its depth. Wait for a ticket, or drop the "
                            "frame.",
                            core->options.depth);
        if (self->has_cancelled)
            break;
    }
    return OPN_CANCELLED(error);
}

static void free_job(caller *self, opn_job *job)
{
    self->job = NULL;
    job->stage = OPN_JOB_RESERVED;
    opn_surfaces_drop(job, &self->stream->workers.pending_signals);
    opn_unlock(&self->core->lock);
    opn_surfaces_end_call(job);
    opn_job_clear(job);
    opn_lock(&self->core->lock);
    job->stage = OPN_JOB_FREE;
    job->has_waiter = job->is_cancelled = job->has_advanced_state = false;
    job->progress = 0;
    memset(job->seconds, 0, sizeof job->seconds);
    opn_error_clear(&job->error);
    opn_wake_all(&self->core->changed);
}

/* A token cannot be used again once it has cancelled. */
static ortpin_status renew_token(opn_job *job, ortpin_error *error)
{
    ortpin_cancel *fresh;
    if (!opn_cancel_is_requested(job->cancel))
        return ORTPIN_OK;
    OPN_TRY(ortpin_cancel_create(&fresh, error));
    ortpin_cancel_release(job->cancel);
    job->cancel = fresh;
    return ORTPIN_OK;
}

static ortpin_status read_call(opn_job *job, const opn_stream_call *call, ortpin_error *error)
{
    job->kind = call->kind;
    job->task = call->task;
    job->user = call->user;
    OPN_TRY(renew_token(job, error));
    if (call->kind == OPN_JOB_STATE)
        return ORTPIN_OK;
    OPN_TRY(opn_device_enter(job->stream->context.device, error));
    ortpin_status status = opn_items_read_inputs(job, call->inputs, call->input_count, error);
    if (!status && call->kind != OPN_JOB_QUERY)
        status = opn_items_read_outputs(job, call->outputs, call->output_count, error);
    opn_device_leave(job->stream->context.device);
    return status;
}

/* Makes a queued job of the call. A caller that must report progress, or returns at once, leaves it to a worker. */
static ortpin_status queue_job(caller *self, const opn_stream_call *call, bool has_ticket, ortpin_error *error)
{
    ortpin_stream *stream = self->stream;
    opn_job *job;
    OPN_TRY(reserve_job(self, has_ticket, &job, error));
    opn_unlock(&self->core->lock);
    ortpin_status status = read_call(job, call, error);
    opn_lock(&self->core->lock);
    job->is_for_workers = has_ticket || self->options.progress;
    if (!status && job->is_for_workers)
        status = opn_workers_reserve(&stream->workers, job, error);
    if (status) {
        free_job(self, job);
        return status;
    }
    attach(self, job);
    report_progress(self, 0);
    if (stream->is_closing)
        opn_job_cancel(job);
    job->ticket = ++stream->last_ticket;
    job->reset_count = stream->reset_count;
    job->stage = OPN_JOB_QUEUED;
    opn_atomic_add(&self->core->queued_count, 1);
    if (job->is_for_workers)
        opn_wake_one(&stream->workers.has_work);
    report_queued(self);
    return ORTPIN_OK;
}

static ortpin_status take_result(caller *self, opn_job *job, ortpin_error *error)
{
    ortpin_stream_info *info = &self->stream->info;
    ortpin_status status = job->error.status;
    if (status) {
        opn_error_copy(error, &job->error);
    } else if (job->is_cancelled) {
        status = OPN_CANCELLED(error);
    } else if (job->kind == OPN_JOB_RUN) {
        info->frame_count++;
        info->upload_seconds += job->seconds[OPN_UPLOAD];
        info->compute_seconds += job->seconds[OPN_COMPUTE];
        info->download_seconds += job->seconds[OPN_DOWNLOAD];
    }
    free_job(self, job);
    return status;
}

static ortpin_status await_job(caller *self, ortpin_error *error)
{
    opn_job *job = self->job;
    const double poll_end =
        self->core->runs_are_brief && job->is_for_workers ? fmin(opn_now() + BRIEF_SECONDS, self->deadline) : 0;
    while (poll_end > 0 && job->stage != OPN_JOB_DONE && self->core->runs_are_brief && opn_now() < poll_end)
        (void)opn_poll(&self->core->done_count, &self->core->lock, poll_end);
    while (job->stage != OPN_JOB_DONE) {
        /* A cancelled job ends quickly, so it need not wait for a worker, which may be held up for long. */
        if (job->stage == OPN_JOB_QUEUED && (job->is_cancelled || !job->is_for_workers))
            opn_workers_run_job(&self->stream->workers, job);
        else if (report_progress(self, job->progress) ? job->stage != OPN_JOB_DONE && opn_now() >= self->deadline
                                                      : !sleep_a_while(self))
            return OPN_FAIL(error, ORTPIN_ERROR_TIMEOUT, "The frame is not finished yet. Its ticket is still good.");
    }
    if (!job->error.status)
        report_progress(self, 1);
    return take_result(self, job, error);
}

ortpin_status opn_stream_call_and_wait(ortpin_stream *stream, const opn_stream_call *call,
                                       const ortpin_wait_options *options, ortpin_error *error)
{
    caller self;
    opn_error_clear(error);
    OPN_REQUIRE(stream, error);
    OPN_TRY(read_wait_arguments(stream, options, ORTPIN_FOREVER, &self, error));
    begin_call(&self);
    const ortpin_status status = queue_job(&self, call, false, error);
    return end_call(&self, status ? status : await_job(&self, error));
}

ortpin_status opn_stream_call_with_ticket(ortpin_stream *stream, const opn_stream_call *call, int64_t timeout_ms,
                                          ortpin_ticket *ticket, ortpin_error *error)
{
    caller self;
    opn_error_clear(error);
    OPN_REQUIRE(ticket, error);
    *ticket = 0;
    OPN_REQUIRE(stream, error);
    OPN_TRY(read_wait_arguments(stream, NULL, timeout_ms, &self, error));
    begin_call(&self);
    const ortpin_status status = queue_job(&self, call, true, error);
    if (!status)
        *ticket = self.job->ticket;
    return end_call(&self, status);
}

static ortpin_status wait_for_ticket(caller *self, ortpin_ticket ticket, ortpin_error *error)
{
    for (opn_job *job = self->core->jobs; job < self->core->jobs + self->core->job_count; job++) {
        if (!job->has_ticket || job->stage < OPN_JOB_QUEUED || job->ticket != ticket)
            continue;
        if (job->has_waiter)
            return OPN_FAIL(error, ORTPIN_ERROR_INVALID_STATE, "Another thread is already waiting for ticket %llu.",
                            (unsigned long long)ticket);
        job->has_waiter = true;
        attach(self, job);
        const ortpin_status status = await_job(self, error);
        if (self->job)
            job->has_waiter = false;
        return status;
    }
    return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT,
                    "Ticket %llu is not one of this stream's, or a wait has already ended it.",
                    (unsigned long long)ticket);
}

ortpin_status opn_api_stream_wait(ortpin_stream *stream, ortpin_ticket ticket, int64_t timeout_ms,
                                  const ortpin_wait_options *options, ortpin_error *error)
{
    caller self;
    opn_error_clear(error);
    OPN_REQUIRE(stream, error);
    const ortpin_status refusal = read_wait_arguments(stream, options, timeout_ms, &self, error);
    begin_call(&self);
    if (!refusal)
        return end_call(&self, wait_for_ticket(&self, ticket, error));
    /* The caller may free the frame's memory after any error, so the frame must have ended before this returns. */
    cancel_call(&self);
    (void)wait_for_ticket(&self, ticket, NULL);
    return end_call(&self, refusal);
}
