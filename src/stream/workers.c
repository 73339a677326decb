#include "stream/workers.h"

#include "os/process.h"
#include "stream/tile.h"

#define POLL_SECONDS 0.0003

static bool has_tile_left(const opn_job *job)
{
    return job->tiles_begun < job->tile_count && !job->error.status && !job->is_cancelled;
}

static void run_next_tile(opn_job *job)
{
    opn_stream_core *stream = job->stream;
    const size_t index = job->tiles_begun++;
    double seconds[OPN_PHASE_COUNT] = {0};
    ortpin_error error;
    opn_unlock(&stream->lock);
    const ortpin_status status =
        opn_process_is_exiting() ? OPN_CANCELLED(&error) : opn_tile_run(job, index, seconds, &error);
    opn_lock(&stream->lock);
    if (status && !job->error.status)
        opn_error_copy(&job->error, &error);
    for (int phase = 0; phase < OPN_PHASE_COUNT; phase++)
        job->seconds[phase] += seconds[phase];
    const double progress = (double)++job->tiles_ended / (double)job->tile_count;
    if (!status && progress > job->progress && job->tiles_ended < job->tile_count)
        job->progress = progress; /* 1 is only reported once the whole job has succeeded */
    opn_wake_all(&stream->changed);
}

void opn_workers_run_job(opn_workers *workers, opn_job *job)
{
    opn_stream_core *stream = job->stream;
    ortpin_device *device = stream->context.device;
    const bool is_cancelled = job->is_cancelled;
    ortpin_error error;
    job->stage = OPN_JOB_RUNNING;
    opn_unlock(&stream->lock);
    ortpin_status status = opn_process_is_exiting() ? OPN_CANCELLED(&error) : opn_device_enter(device, &error);
    if (!status) {
        status = is_cancelled ? OPN_CANCELLED(&error) : job->task(job, job->user, &error);
        if (job->has_texture) {
            opn_lock(&stream->lock);
            opn_surfaces_return(job, &workers->pending_signals);
            opn_unlock(&stream->lock);
        }
        if (status)
            status = opn_device_verify(device, status, &error);
        opn_device_leave(device);
    }
    opn_lock(&stream->lock);
    opn_surfaces_drop(job, &workers->pending_signals);
    if (status)
        opn_error_copy(&job->error, &error);
    job->stage = OPN_JOB_DONE;
    opn_atomic_add(&stream->done_count, 1);
    opn_wake_all(&stream->changed);
}

/* The earliest job that a worker can run, or help with. */
static opn_job *find_work(const opn_stream_core *stream)
{
    opn_job *found = NULL;
    for (opn_job *job = stream->jobs; job < stream->jobs + stream->job_count; job++) {
        const bool wants_help = has_tile_left(job) && job->tiles_begun - job->tiles_ended < job->plan->slot_count;
        const bool may_begin = job->stage == OPN_JOB_QUEUED && job->is_for_workers;
        if ((may_begin || wants_help) && (!found || job->ticket < found->ticket))
            found = job;
    }
    return found;
}

static void work(void *argument)
{
    opn_workers *workers = argument;
    opn_stream_core *stream = workers->stream;
    opn_lock(&stream->lock);
    while (!workers->is_stopping) {
        opn_job *job = find_work(stream);
        if (!job) {
            opn_wait(&workers->has_work, &stream->lock);
            continue;
        }
        opn_process_hold_exit();
        if (job->stage == OPN_JOB_QUEUED)
            opn_workers_run_job(workers, job);
        else
            run_next_tile(job);
        opn_process_allow_exit();
        /* A caller that keeps the stream full submits again at once. */
        if (stream->runs_are_brief && !find_work(stream))
            (void)opn_poll(&stream->queued_count, &stream->lock, opn_now() + POLL_SECONDS);
    }
    opn_unlock(&stream->lock);
}

/* A job may hold its worker for as long as the host holds back a fence, so each job that can be queued has its own. */
static ortpin_status start_threads(opn_workers *workers, ortpin_error *error)
{
    const size_t count = workers->stream->job_count / (workers->runs_tickets && workers->runs_blocking_calls ? 1 : 2);
    for (; workers->count < count; workers->count++)
        OPN_TRY(opn_thread_start("ortpin-stream", OPN_PRIORITY_NORMAL, work, workers, &workers->threads[workers->count],
                                 error));
    return ORTPIN_OK;
}

ortpin_status opn_workers_reserve(opn_workers *workers, const opn_job *job, ortpin_error *error)
{
    *(job->has_ticket ? &workers->runs_tickets : &workers->runs_blocking_calls) = true;
    return start_threads(workers, error);
}

ortpin_status opn_workers_run_tiles(opn_workers *workers, opn_job *job, ortpin_error *error)
{
    opn_stream_core *stream = job->stream;
    const size_t count = (size_t)job->cuts[OPN_X].count * (size_t)job->cuts[OPN_Y].count;
    opn_lock(&stream->lock);
    if (count > 1 && job->plan->slot_count > 1 && !start_threads(workers, &job->error))
        opn_wake_all(&workers->has_work);
    job->tile_count = count;
    while (has_tile_left(job))
        run_next_tile(job);
    while (job->tiles_ended < job->tiles_begun)
        opn_wait(&stream->changed, &stream->lock);
    const ortpin_status status = job->error.status   ? opn_error_copy(error, &job->error)
                                 : job->is_cancelled ? OPN_CANCELLED(error)
                                                     : ORTPIN_OK;
    job->tile_count = job->tiles_begun = job->tiles_ended = 0;
    opn_error_clear(&job->error);
    opn_unlock(&stream->lock);
    return status;
}

ortpin_status opn_workers_prepare(opn_workers *workers, ortpin_error *error)
{
    opn_lock(&workers->stream->lock);
    workers->runs_tickets = true;
    const ortpin_status status = start_threads(workers, error);
    opn_unlock(&workers->stream->lock);
    return status;
}

void opn_workers_stop(opn_workers *workers)
{
    opn_lock(&workers->stream->lock);
    workers->is_stopping = true;
    opn_wake_all(&workers->has_work);
    opn_unlock(&workers->stream->lock);
    for (size_t index = 0; index < workers->count; index++)
        opn_thread_join(workers->threads[index]);
}
