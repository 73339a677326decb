/* Opening, describing and releasing a stream. */
#include "stream/stream.h"

#include "base/calls.h"
#include "base/memory.h"
#include "base/structs.h"
#include "os/process.h"

/* A side of the model's input that the caller has stated, or zero. */
static ortpin_status check_side(const char *name, int32_t side, const ortpin_stream_options *options,
                                ortpin_error *error)
{
    OPN_TRY(opn_check_range(name, side, 0, OPN_MAX_SIDE, error));
    if (side % options->multiple)
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT, "`%s` is %d, which is not a multiple of `multiple`, %d.",
                        name, side, options->multiple);
    if (side && side <= 2 * options->trim)
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT, "`%s` is %d, of which a `trim` of %d leaves nothing.",
                        name, side, options->trim);
    return ORTPIN_OK;
}

static ortpin_status check_tile(const char *name, int32_t tile, const ortpin_stream_options *options,
                                ortpin_error *error)
{
    OPN_TRY(check_side(name, tile, options, error));
    if (!tile)
        return ORTPIN_OK;
    if (options->feedback_count)
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT,
                        "A stream cannot have both tiles and feedback, because the state is that of a whole frame.");
    opn_cut cut = {.size = tile + 1, .tile = tile - 2 * options->trim, .grain = options->multiple};
    return opn_cut_finish(&cut, options->overlap, 1, error);
}

static ortpin_status check_fit(const ortpin_stream_options *options, ortpin_error *error)
{
    OPN_TRY(opn_check_range("fit", options->fit, ORTPIN_FIT_TILE, ORTPIN_FIT_COVER, error));
    OPN_TRY(opn_check_range("filter", options->filter, ORTPIN_FILTER_BILINEAR, ORTPIN_FILTER_BICUBIC, error));
    OPN_TRY(check_side("fit_width", options->fit_width, options, error));
    OPN_TRY(check_side("fit_height", options->fit_height, options, error));
    if (!(options->pad >= 0 && options->pad <= 1))
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT,
                        "`pad` is %g, but must be from 0 for black to 1 for white.", options->pad);
    if (!options->fit && (options->fit_width || options->fit_height))
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT,
                        "`%s` needs a `fit` that resizes the frame: stretch, letterbox or cover.",
                        options->fit_width ? "fit_width" : "fit_height");
    if (options->fit && (options->tile_width || options->tile_height || options->overlap))
        return OPN_FAIL(
            error, ORTPIN_ERROR_INVALID_ARGUMENT,
            "`%s` is for tiles, but this `fit` resizes the frame instead. `fit_width` and `fit_height` give "
            "the size to resize to.",
            options->tile_width    ? "tile_width"
            : options->tile_height ? "tile_height"
                                   : "overlap");
    return ORTPIN_OK;
}

static ortpin_status read_options(ortpin_stream_options *options, const ortpin_stream_options *given,
                                  ortpin_error *error)
{
    OPN_TRY(OPN_READ(ortpin_stream_options, options, given, error));
    OPN_TRY(opn_check_range("overlap", options->overlap, 0, OPN_MAX_SIDE, error));
    OPN_TRY(opn_check_range("multiple", options->multiple, 0, OPN_MAX_SIDE, error));
    OPN_TRY(opn_check_range("depth", options->depth, 0, OPN_MAX_DEPTH, error));
    OPN_TRY(opn_check_range("trim", options->trim, 0, OPN_MAX_SIDE, error));
    OPN_TRY(opn_check_range("reserved", options->reserved, 0, 0, error));
    if (!(options->scale >= 0 && options->scale <= OPN_MAX_SIDE))
        return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT, "`scale` is %g, but must be a positive number, or zero.",
                        options->scale);
    options->multiple = options->multiple ? options->multiple : 1;
    options->depth = options->depth ? options->depth : OPN_DEFAULT_DEPTH;
    if (options->feedback_count)
        OPN_REQUIRE(options->feedbacks, error);
    if (options->previous_count)
        OPN_REQUIRE(options->previous, error);
    OPN_TRY(check_fit(options, error));
    OPN_TRY(check_tile("tile_width", options->tile_width, options, error));
    return check_tile("tile_height", options->tile_height, options, error);
}

static bool has_free_input(const opn_ports *ports)
{
    bool is_free = false;
    for (const opn_port *input = ports->inputs; input < ports->inputs + ports->input_count; input++) {
        is_free |= !input->declares_rank;
        for (size_t axis = 0; input->declares_rank && axis < input->info.rank; axis++)
            is_free |= input->declared[axis] < 0;
    }
    return is_free;
}

/* Frees all that the stream holds of its device, when the stream is released or the lost device is reopened. */
static void drop_device_objects(void *owner)
{
    ortpin_stream *stream = owner;
    opn_stream_core *core = &stream->core;
    opn_lock(&core->lock);
    for (size_t index = 0; index < core->job_count; index++)
        opn_surfaces_drop(&core->jobs[index], &stream->workers.pending_signals);
    opn_unlock(&core->lock);
    opn_plans_close(&stream->plans, core);
    if (core->engine && core->engine->close)
        core->engine->close(&core->context);
}

static ortpin_status set_up(ortpin_stream *stream, ortpin_session *session, const ortpin_stream_options *options,
                            ortpin_error *error)
{
    opn_stream_core *core = &stream->core;
    core->context = (opn_engine_context){opn_session_retain(session), session->device, &core->pool};
    core->ports = &session->ports;
    core->has_free_input = has_free_input(core->ports);
    core->engine = session->device->backend->engine;
    core->options = *options;
    core->options.feedbacks = NULL;
    core->options.previous = NULL;
    core->route = "nothing has run yet";
    stream->plans.shapes = &stream->shapes;
    stream->workers.stream = core;
    opn_shapes_open(&stream->shapes, core->ports, &stream->arena);
    OPN_TRY(opn_state_open(&stream->state, core, options, &stream->arena, error));
    OPN_TRY(opn_jobs_open(core, &stream->arena, error));
    OPN_TRY(opn_device_enter(session->device, error));
    opn_device_attach(session->device, OPN_TIER_STREAM, &stream->dependent, drop_device_objects, stream);
    const ortpin_status status =
        core->engine && core->engine->open ? core->engine->open(&core->context, error) : ORTPIN_OK;
    return opn_device_conclude(session->device, status, error);
}

ortpin_status opn_api_stream_open(ortpin_session *session, const ortpin_stream_options *options, ortpin_stream **stream,
                                  ortpin_error *error)
{
    ortpin_stream_options own;
    OPN_BEGIN_CREATE(stream, error);
    OPN_REQUIRE(session, error);
    OPN_TRY(read_options(&own, options, error));
    OPN_TRY(opn_session_require(session, ORTPIN_STAGE_READY, error));
    ortpin_stream *made = OPN_NEW(ortpin_stream);
    if (!made)
        return OPN_NO_MEMORY(error);
    const ortpin_status status = set_up(made, session, &own, error);
    if (status)
        opn_api_stream_release(made);
    else
        *stream = made;
    return status;
}

ortpin_status opn_api_stream_reset(ortpin_stream *stream, ortpin_error *error)
{
    opn_error_clear(error);
    OPN_REQUIRE(stream, error);
    opn_lock(&stream->core.lock);
    stream->reset_count++;
    opn_unlock(&stream->core.lock);
    return ORTPIN_OK;
}

ortpin_status opn_api_stream_get_info(ortpin_stream *stream, ortpin_stream_info *info, ortpin_error *error)
{
    opn_error_clear(error);
    OPN_REQUIRE(stream, error);
    OPN_REQUIRE(info, error);
    opn_stream_core *core = &stream->core;
    opn_lock(&core->lock);
    ortpin_stream_info own = stream->info;
    own.route = core->route;
    own.input_count = core->input_item_count;
    own.output_count = core->output_item_count;
    own.device_memory = stream->state.device_memory + opn_history_get_device_memory(stream->state.histories, core) +
                        opn_plans_get_device_memory(&stream->plans, core);
    opn_unlock(&core->lock);
    return OPN_WRITE(ortpin_stream_info, info, &own, error);
}

static bool is_under_way(const opn_job *job) { return job->stage == OPN_JOB_QUEUED || job->stage == OPN_JOB_RUNNING; }

static bool is_idle(const ortpin_stream *stream)
{
    for (size_t index = 0; index < stream->core.job_count; index++)
        if (is_under_way(&stream->core.jobs[index]))
            return false;
    return !stream->callers;
}

void opn_stream_end_calls(ortpin_stream *stream)
{
    opn_stream_core *core = &stream->core;
    opn_lock(&core->lock);
    stream->is_closing = true;
    for (size_t index = 0; index < core->job_count; index++)
        if (is_under_way(&core->jobs[index]))
            opn_job_cancel(&core->jobs[index]);
    opn_wake_all(&core->changed);
    while (!is_idle(stream))
        opn_wait(&core->changed, &core->lock);
    opn_unlock(&core->lock);
}

void opn_api_stream_release(ortpin_stream *stream)
{
    if (!stream || opn_process_is_exiting())
        return;
    opn_stream_end_calls(stream);
    opn_workers_stop(&stream->workers);
    opn_turns_stop(&stream->core.turns);
    opn_pool_stop(&stream->core.pool);
    opn_device_detach(stream->core.context.device, &stream->dependent);
    opn_jobs_close(&stream->core);
    opn_state_close(&stream->state, &stream->core);
    ortpin_session_release(stream->core.context.session);
    opn_arena_free(&stream->arena);
    opn_free(stream);
}
