/* Runs and preparations: the steps that take a job from its items to its results. */
#include "base/calls.h"
#include "stream/aliasing.h"
#include "stream/calls.h"
#include "stream/geometry.h"
#include "stream/stream.h"
#include "stream/tile.h"
#include "stream/transfer.h"

/* A preparation stops following a state whose shape still changes after this many frames. */
enum { MOST_PREPARED_FRAMES = 3 };

/* Whether the back end's engine is worth a try, as far as the ports' forms are known. */
static bool suits_engine(ortpin_stream *stream, const opn_job *job)
{
    const opn_ports *ports = stream->core.ports;
    if (!stream->core.engine || job->has_texture)
        return job->has_texture;
    bool suits = !opn_shapes_vary(&stream->shapes);
    for (size_t port = 0; port < ports->input_count + ports->output_count; port++)
        suits &= !job->ports[port].form.type || job->ports[port].form.count;
    for (size_t output = 0; output < ports->output_count; output++)
        suits &= !opn_plan_port_differs_from_declaration(opn_job_output_port(job, output), &ports->outputs[output]);
    return suits;
}

/* A state that changes its shape would need a new plan for the very next frame. */
static bool keeps_state_shape(const opn_job *job)
{
    for (size_t i = 0; i < job->state->feedback_count; i++) {
        const opn_feedback *feedback = &job->state->feedbacks[i];
        if (!opn_form_equal(&opn_job_output_port(job, feedback->output)->form, &job->ports[feedback->input].form))
            return false;
    }
    return true;
}

/* The general engine lets the run itself check a tensor against a shape that is in doubt. */
static ortpin_status check_output_tensors(const opn_job *job, ortpin_error *error)
{
    for (size_t output = 0; output < job->stream->ports->output_count; output++) {
        const ortpin_tensor *tensor = job->outputs[output].tensor;
        const opn_shape *shape = &job->shapes[output];
        if (tensor && shape->form.type && !opn_form_equal(&shape->form, &tensor->form) &&
            (shape->is_proven || !job->shapes_are_doubtful || job->wants_engine))
            return OPN_FAIL(error, ORTPIN_ERROR_MISMATCH,
                            "Output \"%s\": The tensor is %s, but the result for these inputs is %s.",
                            job->stream->ports->outputs[output].info.name, opn_form_text(&tensor->form).text,
                            opn_form_text(&shape->form).text);
    }
    return ORTPIN_OK;
}

/* Moves a preparation's progress a part of the remaining way, since the number of its steps is not known before. */
static void advance_progress(opn_job *job)
{
    opn_lock(&job->stream->lock);
    job->progress += (1 - job->progress) / 4;
    opn_wake_all(&job->stream->changed);
    opn_unlock(&job->stream->lock);
}

/* The first slot runs twice, since a provider's second run may still compile or allocate. The slots of the general
 * engine share all that is slow to set up, so its others need no run. */
static ortpin_status warm_up_plan(opn_job *job, ortpin_error *error)
{
    const size_t slots = job->plan->engine == &opn_general_engine ? 1 : job->plan->slot_count;
    const size_t runs = opn_plans_is_prepared(job) ? 1 : slots + 1;
    for (size_t run = 0; run < runs; run++) {
        advance_progress(job);
        OPN_TRY(opn_tile_prepare(job, run % slots, error));
    }
    return job->plan->may_take_turns ? opn_turns_start(&job->stream->turns, error) : ORTPIN_OK;
}

static ortpin_status run_plan(ortpin_stream *stream, opn_job *job, ortpin_error *error)
{
    if (job->preparation)
        return warm_up_plan(job, error);
    /* Copies of the items do not depend on the run, so the next call may have them at once. What a run makes is passed
     * on by its one tile, or after all of them. */
    if (stream->core.options.previous_count && !opn_job_makes_state(job))
        OPN_TRY(opn_state_advance(job, NULL, error));
    OPN_TRY(opn_workers_run_tiles(&stream->workers, job, error));
    return job->keeps_input_values && job->is_tiled ? opn_state_advance(job, NULL, error) : ORTPIN_OK;
}

static ortpin_status attempt(ortpin_stream *stream, opn_job *job, bool is_retry, ortpin_error *error)
{
    const opn_shape_search search = {&stream->shapes, is_retry || suits_engine(stream, job), is_retry, is_retry};
    OPN_TRY(opn_geometry_settle(&search, job, error));
    OPN_TRY(opn_state_bind_outputs(job, error));
    OPN_TRY(opn_history_bind_values(stream->state.histories, job, error));
    job->wants_engine = job->has_texture || (suits_engine(stream, job) && keeps_state_shape(job));
    OPN_TRY(check_output_tensors(job, error));
    OPN_TRY(opn_job_describe_frames(job, error));
    OPN_TRY(opn_plans_acquire(&stream->plans, job, error));
    const ortpin_status status = run_plan(stream, job, error);
    opn_plans_release(&stream->plans, job, status, error);
    return status;
}

/* A failure may come from a remembered shape that these inputs do not give. The second attempt asks the model. */
static ortpin_status run_with_state(ortpin_stream *stream, opn_job *job, opn_state *state, ortpin_error *error)
{
    opn_state_feed(state, job);
    ortpin_status status = attempt(stream, job, false, error);
    if ((status == ORTPIN_ERROR_MISMATCH || status == ORTPIN_ERROR_RUNTIME_FAILED) && job->shapes_are_doubtful &&
        !opn_job_is_committed(job))
        status = attempt(stream, job, true, error);
    return opn_state_explain_failure(job, status, error);
}

static ortpin_status take_inputs(ortpin_stream *stream, opn_job *job, ortpin_error *error)
{
    OPN_TRY(opn_surfaces_await(job, error));
    OPN_TRY(opn_history_keep(stream->state.histories, job, error));
    if (!job->preparation)
        OPN_TRY(opn_state_take_turn(&stream->state, job, error));
    OPN_TRY(opn_history_feed(stream->state.histories, job, error));
    return opn_aliasing_protect_inputs(job, error);
}

static ortpin_status run(opn_job *job, void *user, ortpin_error *error)
{
    ortpin_stream *stream = user;
    ortpin_status status = take_inputs(stream, job, error);
    if (!status)
        status = run_with_state(stream, job, &stream->state, error);
    opn_history_release(job);
    return status;
}

/* A preparation must not write to the caller's tensors, so it has tensors of its own. */
static ortpin_status replace_output_tensors(opn_job *job, ortpin_error *error)
{
    for (size_t port = job->stream->ports->input_count; port < opn_stream_port_count(job->stream); port++) {
        const ortpin_tensor *given = job->inputs[port].tensor;
        ortpin_tensor *own;
        if (!given)
            continue;
        OPN_TRY(opn_tensor_create(given->device, &given->form, false, &own, error));
        opn_job_set_tensor(job, port, own);
        ortpin_tensor_release(own);
    }
    return ORTPIN_OK;
}

/* The first frame may give the state another shape, for which the second frame needs a plan of its own. */
static ortpin_status prepare_frames(ortpin_stream *stream, opn_job *job, opn_state *scratch, ortpin_error *error)
{
    OPN_TRY(take_inputs(stream, job, error));
    OPN_TRY(replace_output_tensors(job, error));
    for (int frame = 0; frame < MOST_PREPARED_FRAMES; frame++) {
        OPN_TRY(run_with_state(stream, job, scratch, error));
        if (keeps_state_shape(job))
            break;
    }
    OPN_TRY(opn_jobs_match_memory(job, error));
    return opn_workers_prepare(&stream->workers, error);
}

static ortpin_status prepare(opn_job *job, void *user, ortpin_error *error)
{
    ortpin_stream *stream = user;
    opn_state scratch;
    job->preparation = opn_shapes_begin_preparation(&stream->shapes);
    OPN_TRY(opn_state_begin_scratch(&stream->state, &scratch, error));
    const ortpin_status status = prepare_frames(stream, job, &scratch, error);
    opn_state_end_scratch(&stream->state, &stream->core, &scratch);
    opn_history_release(job);
    return status;
}

ortpin_status opn_api_stream_run(ortpin_stream *stream, const ortpin_item *inputs, size_t input_count,
                                 const ortpin_item *outputs, size_t output_count, const ortpin_wait_options *options,
                                 ortpin_error *error)
{
    const opn_stream_call call = {OPN_JOB_RUN, run, stream, inputs, input_count, outputs, output_count};
    return opn_stream_call_and_wait(stream, &call, options, error);
}

ortpin_status opn_api_stream_run_frame(ortpin_stream *stream, const ortpin_frame *input, const ortpin_frame *output,
                                       ortpin_error *error)
{
    const ortpin_item from = {input, NULL}, to = {output, NULL};
    OPN_REQUIRE(input, error);
    OPN_REQUIRE(output, error);
    return opn_api_stream_run(stream, &from, 1, &to, 1, NULL, error);
}

ortpin_status opn_api_stream_submit(ortpin_stream *stream, const ortpin_item *inputs, size_t input_count,
                                    const ortpin_item *outputs, size_t output_count, int64_t timeout_ms,
                                    ortpin_ticket *ticket, ortpin_error *error)
{
    const opn_stream_call call = {OPN_JOB_RUN, run, stream, inputs, input_count, outputs, output_count};
    return opn_stream_call_with_ticket(stream, &call, timeout_ms, ticket, error);
}

ortpin_status opn_api_stream_prepare(ortpin_stream *stream, const ortpin_item *inputs, size_t input_count,
                                     const ortpin_item *outputs, size_t output_count,
                                     const ortpin_wait_options *options, ortpin_error *error)
{
    const opn_stream_call call = {OPN_JOB_PREPARE, prepare, stream, inputs, input_count, outputs, output_count};
    return opn_stream_call_and_wait(stream, &call, options, error);
}
