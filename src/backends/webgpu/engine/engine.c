/* The stream engine of `webgpu`. A transfer spends most of its time in the calling thread, on a staging buffer of its
 * own, so each slot has its own copiers and the slots' transfers overlap. */
#include "backends/webgpu/engine/trial.h"

#include "backends/webgpu/state.h"
#include "base/memory.h"

/* The slots of one index share a pair across the stream's plans. */
typedef struct copier_pair {
    opn_copier upload;
    opn_copier download;
} copier_pair;

typedef struct stream_state {
    uint64_t trial_run; /* for the next plan */
    size_t count;
    copier_pair copiers[];
} stream_state;

static ortpin_status open_stream_state(opn_plan *plan, ortpin_error *error)
{
    opn_engine_context *context = plan->context;
    stream_state *stream = context->state;
    if (!stream) {
        stream = context->state = opn_allocate(1, sizeof *stream + plan->slot_count * sizeof(copier_pair));
        if (!stream)
            return OPN_NO_MEMORY(error);
        stream->trial_run = OPN_EARLY_TRIAL_RUN;
        stream->count = plan->slot_count;
    }
    for (copier_pair *pair = stream->copiers; pair < stream->copiers + stream->count; pair++) {
        if (!pair->upload.session)
            OPN_TRY(opn_copier_open(context->device, OPN_COPY_UPLOAD, &pair->upload, error));
        if (!pair->download.session)
            OPN_TRY(opn_copier_open(context->device, OPN_COPY_DOWNLOAD, &pair->download, error));
    }
    return ORTPIN_OK;
}

static void close_stream_state(opn_engine_context *context)
{
    stream_state *stream = context->state;
    for (size_t i = 0; stream && i < stream->count; i++) {
        opn_copier_close(&stream->copiers[i].upload);
        opn_copier_close(&stream->copiers[i].download);
    }
    opn_free(stream);
    context->state = NULL;
}

static const copier_pair *get_copiers(const opn_plan *plan, const opn_slot *slot)
{
    const stream_state *stream = plan->context->state;
    return &stream->copiers[slot->index % stream->count];
}

static ortpin_status open_plan(opn_plan *plan, ortpin_cancel *cancel, ortpin_error *error)
{
    const opn_port *inputs = plan->context->session->ports.inputs;
    const bool may_tune = opn_trial_is_possible(plan);
    for (size_t i = 0; i < plan->input_count; i++)
        if (plan->inputs[i].carrier != OPN_CARRY_NOTHING && inputs[i].info.location == ORTPIN_LOCATION_CPU)
            return OPN_FAIL(error, ORTPIN_ERROR_UNSUPPORTED, "The model reads input \"%s\" on the CPU.",
                            inputs[i].info.name);
    OPN_TRY(open_stream_state(plan, error));
    OPN_TRY(opn_webgpu_plan_open(plan, may_tune, error));
    const stream_state *stream = plan->context->state;
    opn_webgpu_plan *state = plan->state;
    state->trial_run = may_tune ? stream->trial_run : 0;
    if (opn_atomic_get(&plan->choice))
        OPN_TRY(opn_trial_repeat_choice(state, cancel, error));
    if (!may_tune)
        opn_atomic_set(&plan->choice, 1);
    if (!state->trial_run) /* otherwise the trial makes them */
        OPN_TRY(opn_webgpu_plan_create_slot_buffers(state, 0, plan->slot_count, error));
    plan->borrows_frames = true;
    plan->may_take_turns = plan->slot_count > 1;
    plan->route = opn_webgpu_route_describe(state, state->route.tuning);
    return ORTPIN_OK;
}

/* A plan that closes soon after its trial shows that sizes keep changing, as when a window is dragged. Each trial would
 * then only hold a frame up, so the next plan makes its own late. */
static void close_plan(opn_plan *plan)
{
    const opn_webgpu_plan *state = plan->state;
    stream_state *stream = plan->context->state;
    if (state && state->had_trial)
        stream->trial_run = state->run_count < OPN_LATE_TRIAL_RUN ? OPN_LATE_TRIAL_RUN : OPN_EARLY_TRIAL_RUN;
    opn_webgpu_plan_close(plan->state);
    plan->state = NULL;
}

/* A frame that has a replaying plan to itself uses the recorded buffers directly, which saves two copies. It then holds
 * the lock until `finish`. With `measure`, the lock is released after the upload, since no other frame is running. */
static void begin_run(opn_webgpu_plan *state, const opn_slot *slot)
{
    opn_webgpu_slot *own = slot->state;
    own->is_active = true;
    if (opn_atomic_add(&state->active_count, 1) == 1) {
        opn_lock(&state->lock);
        own->holds_lock = state->route.tuning & OPN_WEBGPU_REPLAY;
        if (!own->holds_lock)
            opn_unlock(&state->lock);
    }
    for (size_t i = 0; i < state->count; i++) {
        const opn_webgpu_port *port = &state->ports[i];
        if (port->port->carrier == OPN_CARRY_TENSOR)
            own->tensors[i] = (i < state->input_count ? slot->inputs : slot->outputs)[port->position].tensor;
        else
            own->tensors[i] = own->holds_lock ? state->bound.tensors[i] : own->buffers[i];
    }
}

static ortpin_status upload(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    opn_webgpu_slot *own = slot->state;
    if (!opn_atomic_get(&own->has_buffers)) {
        opn_lock(&state->lock);
        const ortpin_status status = opn_webgpu_plan_create_slot_buffers(state, slot->index, slot->index + 1, error);
        opn_unlock(&state->lock);
        OPN_TRY(status);
    }
    begin_run(state, slot);
    own->has_work = true;
    for (size_t i = 0; i < state->input_count; i++) {
        const opn_webgpu_port *port = &state->ports[i];
        if (port->port->carrier != OPN_CARRY_TENSOR)
            OPN_TRY(opn_copier_copy(&get_copiers(plan, slot)->upload, slot->inputs[port->position].data,
                                    own->tensors[i]->storage.native, port->form.size, error));
    }
    return ORTPIN_OK;
}

static bool is_profiling(ortpin_session *session)
{
    opn_lock(&session->lock);
    bool result = session->profiled != NULL;
    opn_unlock(&session->lock);
    return result;
}

/* A profiled session keeps to the plain route, since only its own runs appear in its profile. */
static ortpin_status run_locked(opn_webgpu_plan *state, opn_slot *slot, bool is_profiled, ortpin_error *error)
{
    opn_webgpu_slot *own = slot->state;
    own->is_first_run = ++state->run_count == 1 && state->trial_run;
    const opn_webgpu_route route = is_profiled ? (opn_webgpu_route){0} : state->route;
    slot->route = opn_webgpu_route_describe(state, route.tuning);
    if (state->trial_run && (slot->is_preparing || (!is_profiled && state->run_count >= state->trial_run)))
        return opn_trial_run(state, slot, error);
    return opn_webgpu_route_run(state, &route, own->tensors, slot->cancel, error);
}

static ortpin_status compute(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    opn_webgpu_slot *own = slot->state;
    const bool is_profiled = is_profiling(state->session);
    own->has_work = true;
    if (!own->holds_lock)
        opn_lock(&state->lock);
    const ortpin_status status = run_locked(state, slot, is_profiled, error);
    if (!own->holds_lock)
        opn_unlock(&state->lock);
    return status;
}

static ortpin_status download(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    opn_webgpu_slot *own = slot->state;
    for (size_t i = state->input_count; i < state->count; i++) {
        const opn_webgpu_port *port = &state->ports[i];
        if (port->port->carrier == OPN_CARRY_TENSOR)
            continue;
        OPN_TRY(opn_copier_copy(&get_copiers(plan, slot)->download, own->tensors[i]->storage.native,
                                slot->outputs[port->position].data, port->form.size, error));
        own->has_work = false;
    }
    /* A size may never come again, and the next one can then use the same buffers from the provider's pool. */
    if (own->is_first_run) {
        opn_lock(&state->lock);
        if (state->trial_run)
            opn_webgpu_plan_release_slot_buffers(state, own);
        opn_unlock(&state->lock);
    }
    return ORTPIN_OK;
}

static ortpin_status finish(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    opn_webgpu_slot *own = slot->state;
    const bool has_work = own->has_work;
    if (own->holds_lock)
        opn_unlock(&state->lock);
    if (own->is_active)
        opn_atomic_add(&state->active_count, -1);
    own->holds_lock = own->is_active = own->has_work = false;
    return has_work ? opn_webgpu_finish(plan->context->device, error) : ORTPIN_OK;
}

/* In the order of opn_webgpu_route's `tuning`. */
static const char *const CHOICES[] = {"plain", "replay", "nhwc", "nhwc-replay", NULL};

const opn_engine opn_webgpu_engine = {.choices = CHOICES,
                                      .open_plan = open_plan,
                                      .close_plan = close_plan,
                                      .upload = upload,
                                      .compute = compute,
                                      .download = download,
                                      .finish = finish,
                                      .close = close_stream_state};
