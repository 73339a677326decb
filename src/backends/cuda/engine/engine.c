/* The engine of `cuda`: a plan's buffers, and a tile's steps. engine.h explains slots and lanes. */
#include "backends/cuda/engine/engine.h"

#include "base/memory.h"
#include "frame/pool.h"

/* A thread that sleeps wakes some tens of microseconds late, which only matters for runs shorter than this. */
#define SPINNING_SECONDS 0.001

static ortpin_status open_stream(opn_engine_context *context, ortpin_error *error)
{
    context->state = OPN_NEW(opn_cuda_shared);
    return context->state ? ORTPIN_OK : OPN_NO_MEMORY(error);
}

static void close_stream(opn_engine_context *context)
{
    if (context->state)
        opn_cuda_free_calls(context);
    opn_free(context->state);
    context->state = NULL;
}

static bool is_in_memory(const opn_plan_port *port)
{
    return port->carrier == OPN_CARRY_VALUES || port->carrier == OPN_CARRY_PIXELS;
}

static ortpin_status open_port(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state;
    const opn_cuda_driver *driver = &own->cuda->driver;
    const opn_plan_port *described = &plan->inputs[index];
    opn_cuda_port *port = &((opn_cuda_slot *)slot->state)->ports[index];
    if (is_in_memory(described)) {
        port->buffer_size = opn_plan_port_size(described) +
                            (described->carrier == OPN_CARRY_PIXELS ? opn_cuda_get_padding(described) : 0);
        OPN_TRY(OPN_CU(driver, allocate_pinned(&slot->inputs[index].memory, port->buffer_size, 0),
                       "pin a staging buffer", error));
        OPN_TRY(OPN_CU(driver, allocate(&port->buffer, port->buffer_size), "allocate a stream's buffer", error));
    }
    if (opn_cuda_converts(described)) {
        port->images = opn_arena_allocate(&own->arena, (size_t)described->image_count, sizeof *port->images);
        port->tables_size = opn_cuda_get_tables_size(&described->map);
        port->host_tables = opn_arena_allocate(&own->arena, 1, port->tables_size);
        OPN_TRY(opn_arena_check(&own->arena, error));
    }
    if (port->tables_size)
        OPN_TRY(OPN_CU(driver, allocate(&port->tables, port->tables_size), "allocate a filter", error));
    plan->device_memory += port->buffer_size + port->tables_size;
    return ORTPIN_OK;
}

static ortpin_status open_slot(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state;
    const opn_cuda_driver *driver = &own->cuda->driver;
    opn_cuda_slot *state = opn_arena_allocate(&own->arena, 1, sizeof *state);
    opn_cuda_port *ports = opn_arena_allocate(&own->arena, opn_cuda_count_ports(plan), sizeof *ports);
    OPN_TRY(opn_arena_check(&own->arena, error));
    *state = (opn_cuda_slot){.queue.context = own->cuda->main.context, .ports = ports};
    slot->state = state;
    OPN_TRY(OPN_CU(driver, create_stream(&state->queue.stream, CU_STREAM_IS_NON_BLOCKING), "create a stream", error));
    OPN_TRY(OPN_CU(driver, create_event(&state->finished, CU_EVENT_SLEEPS | CU_EVENT_IS_UNTIMED), "create an event",
                   error));
    for (size_t index = 0; index < opn_cuda_count_ports(plan); index++)
        OPN_TRY(open_port(plan, slot, index, error));
    return ORTPIN_OK;
}

/* Reads what the ports need. The engine's own sessions cannot deliver an output that is simply one of the inputs. */
static ortpin_status survey_ports(opn_plan *plan, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state;
    const opn_ports *ports = &plan->context->session->ports;
    size_t count = 0, bytes = 0;
    own->names = opn_arena_allocate(&own->arena, opn_cuda_count_ports(plan), sizeof *own->names);
    OPN_TRY(opn_arena_check(&own->arena, error));
    own->may_reload = opn_session_can_reload(plan->context->session);
    for (size_t index = 0; index < opn_cuda_count_ports(plan); index++) {
        const opn_plan_port *port = &plan->inputs[index];
        const bool is_input = index < plan->input_count;
        if (!port->carrier)
            continue;
        own->names[count++] = (is_input ? ports->inputs[index] : ports->outputs[index - plan->input_count]).info.name;
        own->may_reload &= is_input || !ports->passed_inputs[index - plan->input_count];
        own->waits |= is_in_memory(port);
        own->carries = opn_most(own->carries, opn_cuda_converts(port) ? 2 : port->layout ? 1 : 0);
        bytes += port->form.size;
    }
    plan->device_memory = bytes * (plan->is_recurrent || plan->slot_count == 1 ? 1 : 2); /* the lanes' tensors */
    return ORTPIN_OK;
}

static const char *describe_route(const opn_cuda_plan *own, const opn_cuda_lane *lane, bool is_profiled)
{
#define ROUTE(runs)                                                                                                    \
    {                                                                                                                  \
        "tensors go through " runs, "frames are converted on the CPU, and go through " runs,                           \
            "frames are converted on the GPU, and go through " runs                                                    \
    }
    static const char *const texts[][3] = {
        ROUTE("plain runs"),
        ROUTE("plain runs in NHWC"),
        ROUTE("plain runs in NHWC with fused biases"),
        ROUTE("replayed runs"),
        ROUTE("replayed runs in NHWC"),
        ROUTE("replayed runs in NHWC with fused biases"),
        ROUTE("plain runs, since faster ones need keep_model for a model from memory")};
#undef ROUTE
    const size_t runs = !opn_session_can_reload(lane->plan->context->session) ? 2 * OPN_CUDA_LAYOUTS
                        : is_profiled ? 0
                                      : lane->layout + (lane->graph ? OPN_CUDA_LAYOUTS : 0);
    return texts[runs][own->carries];
}

static ortpin_status open_plan(opn_plan *plan, ortpin_cancel *cancel, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state = OPN_NEW(opn_cuda_plan);
    (void)cancel;
    if (!own)
        return OPN_NO_MEMORY(error);
    own->device = plan->context->device;
    own->cuda = own->device->state;
    OPN_TRY(survey_ports(plan, error));
    own->may_replay = own->may_reload && opn_cuda_may_capture(plan);
    if (own->carries == 2)
        OPN_TRY(opn_cuda_load_kernel(own->cuda, error));
    for (size_t index = 0; index < plan->slot_count; index++)
        OPN_TRY(open_slot(plan, &plan->slots[index], error));
    own->has_idle_cores = (size_t)opn_processor_count() > 2 * plan->slot_count;
    plan->rotates_slots = !own->waits;
    plan->route = "nothing has run yet";
    return ORTPIN_OK;
}

static void close_slot(const opn_plan *plan, opn_slot *slot)
{
    const opn_cuda_driver *driver = &opn_cuda_of(plan->context->device)->driver;
    const opn_cuda_slot *own = slot->state;
    if (own->queue.stream) {
        (void)driver->finish_stream(own->queue.stream);
        (void)driver->destroy_stream(own->queue.stream);
    }
    if (own->finished)
        (void)driver->destroy_event(own->finished);
    for (size_t index = 0; index < opn_cuda_count_ports(plan); index++) {
        if (slot->inputs[index].memory)
            (void)driver->free_pinned(slot->inputs[index].memory);
        if (own->ports[index].buffer)
            (void)driver->free(own->ports[index].buffer);
        if (own->ports[index].tables)
            (void)driver->free(own->ports[index].tables);
    }
}

static void close_plan(opn_plan *plan)
{
    opn_cuda_plan *own = plan->state;
    if (!own)
        return;
    for (size_t index = 0; index < plan->slot_count && plan->slots[index].state; index++)
        close_slot(plan, &plan->slots[index]);
    for (long lane = opn_atomic_get(&own->lane_count); lane--;)
        opn_cuda_lane_destroy(own->lanes[lane]);
    opn_arena_free(&own->arena);
    opn_free(own);
}

/* Queues the copies over the bus, of the inputs or of the outputs. */
static ortpin_status transfer(opn_plan *plan, opn_slot *slot, bool is_output, ortpin_error *error)
{
    const opn_cuda_driver *driver = &opn_cuda_of(plan->context->device)->driver;
    const opn_cuda_slot *own = slot->state;
    const size_t end = is_output ? opn_cuda_count_ports(plan) : plan->input_count;
    for (size_t index = is_output ? plan->input_count : 0; index < end; index++) {
        const cu_address host = opn_cuda_address(slot->inputs[index].data), buffer = own->ports[index].landing;
        if (host && host != buffer)
            OPN_TRY(OPN_CU(driver,
                           copy(is_output ? host : buffer, is_output ? buffer : host,
                                opn_plan_port_size(&plan->inputs[index]), own->queue.stream),
                           is_output ? "download a result" : "upload an input", error));
        else if (opn_cuda_converts(&plan->inputs[index]))
            OPN_TRY(opn_cuda_copy_frames(plan, slot, index, error));
    }
    return ORTPIN_OK;
}

/* A slot that has a lane to itself copies values straight to and from that lane's tensors. And the kernel writes a
 * small staged output of whole words to the pinned memory itself, which saves starting a copy. */
static void choose_landings(const opn_plan *plan, const opn_slot *slot)
{
    enum { LARGEST_DIRECT_OUTPUT = 512 * 1024 };
    opn_cuda_plan *own = plan->state;
    opn_cuda_port *ports = ((opn_cuda_slot *)slot->state)->ports;
    const bool has_lane = (size_t)opn_atomic_get(&own->lane_count) >= plan->slot_count;
    for (size_t index = 0, used = 0; index < opn_cuda_count_ports(plan); used += plan->inputs[index++].carrier != 0) {
        const opn_plan_port *port = &plan->inputs[index];
        const void *staged = port->carrier == OPN_CARRY_PIXELS ? slot->inputs[index].data : NULL;
        if (has_lane && port->carrier == OPN_CARRY_VALUES)
            ports[index].landing = opn_cuda_get_address(&own->lanes[slot->index]->bindings.tensors[used]->storage);
        else if (staged && port->map.is_output && port->map.is_packed &&
                 opn_plan_port_size(port) <= LARGEST_DIRECT_OUTPUT)
            ports[index].landing = opn_cuda_address(staged);
        else
            ports[index].landing = ports[index].buffer;
    }
}

static ortpin_status queue_upload(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    choose_landings(plan, slot);
    for (size_t index = 0; index < opn_cuda_count_ports(plan); index++) {
        if (!opn_cuda_converts(&plan->inputs[index]))
            continue;
        OPN_TRY(opn_cuda_place_frames(plan, slot, index, error));
        OPN_TRY(opn_cuda_update_tables(plan, slot, index, error));
        if (index < plan->input_count)
            opn_cuda_stage_frames(plan, slot, index);
    }
    OPN_TRY(opn_cuda_call_await(plan->context->device->state, slot->call, slot, error));
    return transfer(plan, slot, false, error);
}

/* Only the session's own runs appear in its profile. */
static bool is_profiling(ortpin_session *session)
{
    const bool result = opn_session_join_profiling(session) != NULL;
    if (result)
        opn_session_leave_profiling(session);
    return result;
}

static bool is_brief(const opn_cuda_plan *own, const opn_cuda_lane *lane)
{
    return own->has_idle_cores && lane->graph && own->run_seconds < SPINNING_SECONDS;
}

/* Threads may spin on half of the processors: those of the slots, and then the pool's. */
static ortpin_status open_lanes(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    const opn_cuda_plan *own = plan->state;
    OPN_TRY(opn_cuda_open_lanes(plan, slot, error));
    const int count = is_brief(own, own->lanes[0]) ? opn_processor_count() / 2 - (int)plan->slot_count : 0;
    opn_pool_allow_polling(plan->context->pool, count);
    return ORTPIN_OK;
}

static ortpin_status use_lane(opn_cuda_lane *lane, opn_slot *slot, bool is_shared, ortpin_error *error)
{
    const opn_cuda_plan *own = lane->plan->state;
    const opn_cuda_queue queue = ((opn_cuda_slot *)slot->state)->queue;
    const bool is_profiled = is_profiling(lane->plan->context->session);
    slot->route = describe_route(own, lane, is_profiled);
    slot->is_brief = is_brief(own, lane);
    if (is_shared)
        OPN_TRY(opn_cuda_await(own->cuda, queue, lane->is_free, error));
    OPN_TRY(opn_cuda_lane_fill(lane, slot, error));
    OPN_TRY(opn_cuda_lane_run(lane, queue, is_profiled, slot->cancel, error));
    return slot->is_preparing ? ORTPIN_OK : opn_cuda_lane_drain(lane, slot, error);
}

static ortpin_status queue_compute(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state;
    if (!opn_atomic_get(&own->lane_count)) {
        opn_lock(&own->lock);
        const ortpin_status status = opn_atomic_get(&own->lane_count) ? ORTPIN_OK : open_lanes(plan, slot, error);
        opn_unlock(&own->lock);
        OPN_TRY(status);
    }
    const size_t count = (size_t)opn_atomic_get(&own->lane_count);
    const bool is_shared = count < plan->slot_count;
    opn_cuda_lane *lane = own->lanes[is_shared ? (size_t)opn_atomic_add(&own->turn, 1) % count : slot->index];
    opn_lock(&lane->lock);
    const ortpin_status status = use_lane(lane, slot, is_shared, error);
    const cu_result result =
        is_shared ? own->cuda->driver.record_event(lane->is_free, ((opn_cuda_slot *)slot->state)->queue.stream) : 0;
    opn_unlock(&lane->lock);
    return status ? status : opn_cuda_check(&own->cuda->driver, result, "record an event", error);
}

static ortpin_status queue_download(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    if (slot->is_preparing)
        return ORTPIN_OK;
    OPN_TRY(transfer(plan, slot, true, error));
    OPN_TRY(opn_cuda_call_mark(plan->context->device->state, slot->call, slot, error));
    ((opn_cuda_slot *)slot->state)->is_queued = true;
    return ORTPIN_OK;
}

/* Work that touches only the GPU's memory is left running. Whoever uses that memory next waits on the GPU. */
static ortpin_status wait_for_slot(opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_cuda_plan *own = plan->state;
    opn_cuda_slot *state = slot->state;
    const opn_cuda_driver *driver = &own->cuda->driver;
    const bool is_queued = state->is_queued;
    state->is_queued = false;
    if (is_queued && !own->waits)
        return ORTPIN_OK;
    const bool sleeps = is_queued && (own->run_seconds >= SPINNING_SECONDS || !own->has_idle_cores) &&
                        !driver->record_event(state->finished, state->queue.stream);
    OPN_TRY(opn_cuda_check(driver,
                           sleeps ? driver->finish_event(state->finished) : driver->finish_stream(state->queue.stream),
                           "run the model", error));
    for (size_t index = plan->input_count; is_queued && index < opn_cuda_count_ports(plan); index++)
        opn_cuda_stage_frames(plan, slot, index);
    return ORTPIN_OK;
}

/* A thread that helps with another's tiles has not entered the device itself. */
static ortpin_status take_step(opn_step step, opn_plan *plan, opn_slot *slot, ortpin_error *error)
{
    opn_cuda_enter_thread(plan->context->device);
    const ortpin_status status = step(plan, slot, error);
    opn_cuda_leave_thread(plan->context->device);
    return status;
}

#define STEP(name, step)                                                                                               \
    static ortpin_status name(opn_plan *plan, opn_slot *slot, ortpin_error *error)                                     \
    {                                                                                                                  \
        return take_step(step, plan, slot, error);                                                                     \
    }

STEP(upload, queue_upload)
STEP(compute, queue_compute)
STEP(download, queue_download)
STEP(finish, wait_for_slot)

const opn_engine opn_cuda_engine = {.choices = opn_cuda_choices,
                                    .open = open_stream,
                                    .close = close_stream,
                                    .open_plan = open_plan,
                                    .close_plan = close_plan,
                                    .takes_frames = opn_cuda_takes_frames,
                                    .upload = upload,
                                    .compute = compute,
                                    .download = download,
                                    .finish = finish,
                                    .begin_item = opn_cuda_begin_item,
                                    .end_call = opn_cuda_end_call};
