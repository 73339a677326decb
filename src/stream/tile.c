#include "stream/tile.h"

#include "stream/state.h"
#include "stream/transfer.h"

typedef struct tile_run {
    opn_job *job;
    size_t wanted_slot; /* or SIZE_MAX for any */
    int32_t column, row;
    opn_slot *slot;
    double *seconds;
    double phase_start;
    bool takes_turn;
} tile_run;

/* Whether the plan's pace applies to the job. This and the next are called with the stream's lock held. */
static bool is_paced(const opn_job *job)
{
    return job->plan->may_take_turns && job->has_ticket && job->tile_count == 1;
}

static bool has_other_tickets(const opn_job *job)
{
    const opn_stream_core *stream = job->stream;
    for (const opn_job *other = stream->jobs; other < stream->jobs + stream->job_count; other++)
        if (other != job && other->has_ticket && (other->stage == OPN_JOB_QUEUED || other->stage == OPN_JOB_RUNNING))
            return true;
    return false;
}

static ortpin_status take_slot(tile_run *run, ortpin_error *error)
{
    opn_stream_core *stream = run->job->stream;
    opn_plan *plan = run->job->plan;
    opn_lock(&stream->lock);
    while (!run->slot && !run->job->is_cancelled) {
        for (size_t step = 0; !run->slot && step < plan->slot_count; step++) {
            opn_slot *slot = &plan->slots[(plan->next_slot + step) % plan->slot_count];
            if (!slot->is_taken && (run->wanted_slot == SIZE_MAX || run->wanted_slot == slot->index))
                run->slot = slot;
        }
        if (run->slot) {
            run->slot->is_taken = true;
            plan->next_slot = plan->rotates_slots ? run->slot->index + 1 : 0;
        } else {
            opn_wait(&stream->changed, &stream->lock);
        }
    }
    run->takes_turn = is_paced(run->job) && plan->pace.takes_turns && has_other_tickets(run->job);
    opn_unlock(&stream->lock);
    return run->slot ? ORTPIN_OK : OPN_CANCELLED(error);
}

/* Says where a port's frames lie in this tile. `port` counts the inputs, and then the outputs. */
static void place_frames(const tile_run *run, size_t port)
{
    const opn_job *job = run->job;
    const opn_argument *argument = &job->inputs[port];
    const opn_cut *across = &job->cuts[OPN_X], *down = &job->cuts[OPN_Y];
    const bool is_output = port >= job->plan->input_count;
    opn_transfer *transfer = &run->slot->inputs[port];
    transfer->frame = argument->frames;
    if (!argument->frames)
        return;
    int64_t x = opn_cut_start(across, run->column), y = opn_cut_start(down, run->row);
    if (is_output) {
        const opn_interval kept_x = opn_cut_keep(across, run->column, argument->scales[OPN_X], argument->frames->width);
        const opn_interval kept_y = opn_cut_keep(down, run->row, argument->scales[OPN_Y], argument->frames->height);
        const opn_rectangle kept = {kept_x.start, kept_y.start, kept_x.length, kept_y.length};
        transfer->kept = job->preparation ? (opn_rectangle){0} : kept;
        x = opn_ratio_apply(argument->scales[OPN_X], x, false);
        y = opn_ratio_apply(argument->scales[OPN_Y], y, false);
    }
    transfer->values = argument->values;
    transfer->values.offset =
        ((size_t)run->row * (size_t)across->count + (size_t)run->column) * job->ports[port].form.size;
    transfer->placement = job->ports[port].placement;
    transfer->placement.x -= (double)x;
    transfer->placement.y -= (double)y;
}

static ortpin_status call_engine(const tile_run *run, opn_step step, ortpin_error *error)
{
    return step ? step(run->job->plan, run->slot, error) : ORTPIN_OK;
}

static void end_phase(tile_run *run, int phase)
{
    if (!run->job->stream->options.measure)
        return;
    const double now = opn_now();
    run->seconds[phase] += now - run->phase_start;
    run->phase_start = now;
}

static ortpin_status run_phase(tile_run *run, opn_step step, int phase, ortpin_error *error)
{
    OPN_TRY(call_engine(run, step, error));
    if (run->job->stream->options.measure)
        OPN_TRY(call_engine(run, run->job->plan->engine->finish, error));
    end_phase(run, phase);
    return ORTPIN_OK;
}

static ortpin_status run_phases(tile_run *run, bool advances_state, ortpin_error *error)
{
    const opn_engine *engine = run->job->plan->engine;
    OPN_TRY(run_phase(run, engine->upload, OPN_UPLOAD, error));
    OPN_TRY(run_phase(run, engine->compute, OPN_COMPUTE, error));
    /* The device works in order, so the next frame need not wait for this one's results. */
    if (advances_state)
        OPN_TRY(opn_state_advance(run->job, run->slot, error));
    return call_engine(run, engine->download, error);
}

/* The engine's part of a tile. */
typedef struct engine_run {
    tile_run *tile;
    bool advances_state;
    ortpin_status status;
    ortpin_error *error;
} engine_run;

static void run_engine(void *argument)
{
    engine_run *run = argument;
    const ortpin_status status = run_phases(run->tile, run->advances_state, run->error);
    ortpin_error later;
    const ortpin_status finished =
        call_engine(run->tile, run->tile->job->plan->engine->finish, status ? &later : run->error);
    run->status = status ? status : finished;
}

static ortpin_status run_in_slot(tile_run *run, ortpin_error *error)
{
    opn_job *job = run->job;
    const bool advances = opn_job_makes_state(job) && !job->is_tiled;
    const bool advances_early = advances && opn_state_advances_early(job);
    run->slot->cancel = job->cancel;
    run->slot->call = job->call;
    run->slot->is_preparing = job->preparation != 0;
    for (size_t port = 0; port < opn_stream_port_count(job->stream); port++)
        place_frames(run, port);
    opn_transfer_inputs(job, run->slot);
    engine_run part = {run, advances_early, .error = error};
    if (run->takes_turn)
        OPN_TRY(opn_turns_run(&job->stream->turns, run_engine, &part, job->cancel, error));
    else
        run_engine(&part);
    OPN_TRY(opn_device_verify(job->stream->context.device, part.status, error));
    opn_transfer_outputs(job, run->slot);
    end_phase(run, OPN_DOWNLOAD);
    return advances && !advances_early ? opn_state_advance(job, run->slot, error) : ORTPIN_OK;
}

static ortpin_status run_tile(tile_run *run, ortpin_error *error)
{
    opn_stream_core *stream = run->job->stream;
    OPN_TRY(take_slot(run, error));
    if (stream->options.measure) {
        opn_lock(&stream->measure_lock);
        run->phase_start = opn_now();
    }
    const ortpin_status status = run_in_slot(run, error);
    if (stream->options.measure)
        opn_unlock(&stream->measure_lock);
    opn_lock(&stream->lock);
    stream->route = run->slot->route ? run->slot->route : run->job->plan->route;
    stream->runs_are_brief = run->slot->is_brief;
    if (is_paced(run->job))
        opn_pace_add_frame(&run->job->plan->pace, opn_now(), has_other_tickets(run->job));
    run->slot->is_taken = false;
    opn_wake_all(&stream->changed);
    opn_unlock(&stream->lock);
    return status;
}

ortpin_status opn_tile_run(opn_job *job, size_t index, double seconds[OPN_PHASE_COUNT], ortpin_error *error)
{
    const size_t columns = (size_t)job->cuts[OPN_X].count;
    tile_run run = {job, SIZE_MAX, (int32_t)(index % columns), (int32_t)(index / columns)};
    run.seconds = seconds;
    return run_tile(&run, error);
}

ortpin_status opn_tile_prepare(opn_job *job, size_t slot, ortpin_error *error)
{
    double seconds[OPN_PHASE_COUNT] = {0};
    tile_run run = {.job = job, .wanted_slot = slot, .seconds = seconds};
    return run_tile(&run, error);
}
