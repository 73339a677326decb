#include "backends/webgpu/engine/resources.h"

#include "backends/webgpu/state.h"
#include "base/memory.h"

enum { CONVERTER_OPSET = 17 };

/* A software driver converts far more slowly than the stream does. Up to this many pixels that hardly shows, and such
 * frames take the same route as on a GPU. */
enum { MOST_PIXELS_IN_SOFTWARE = 256 * 256 };

/* ORTPIN_ERROR_UNSUPPORTED if the provider would leave a node to the CPU, as for float16 on some adapters. */
static ortpin_status open_converter(const ortpin_device *device, opn_webgpu_port *own, bool is_input,
                                    ortpin_error *error)
{
    const opn_pixel_nodes *conversion = &own->conversion;
    const opn_graph_port pixels = opn_graph_port_of(conversion->pixels, &own->form);
    opn_graph_port values[2] = {opn_graph_port_of(conversion->values, &own->port->form)};
    opn_form source;
    if (conversion->source) {
        source = opn_pixels_get_form(conversion->source);
        values[1] = opn_graph_port_of(conversion->source->pixels, &source);
    }
    opn_graph graph = opn_graph_begin(device->api, CONVERTER_OPSET);
    (is_input ? opn_pixels_add_unpacking : opn_pixels_add_packing)(&graph, conversion);
    opn_graph_set_inputs(&graph, is_input ? &pixels : values, conversion->source ? 2 : 1);
    opn_graph_set_outputs(&graph, is_input ? values : &pixels, 1);
    const opn_webgpu *state = device->state;
    OrtStatus *result = opn_graph_end_as_session(&graph, device->runtime->module->env, state->options, &own->converter);
    return opn_ort_check(device->api, result, ORTPIN_ERROR_UNSUPPORTED, "WebGPU cannot convert the pixels", error);
}

static const opn_pixel_nodes *find_alpha_source(const opn_webgpu_plan *state, const opn_plan_port *output)
{
    for (size_t i = 0; output->map.copies_alpha && i < state->input_count; i++) {
        const opn_webgpu_port *input = &state->ports[i];
        if (input->position == state->plan->source && opn_pixels_can_copy_alpha(output, input->port))
            return &input->conversion;
    }
    return NULL;
}

static ortpin_status set_up_pixels(opn_plan *plan, opn_webgpu_port *own, opn_plan_port *port, bool is_input,
                                   ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    const bool is_slow = state->device->info.kind == ORTPIN_KIND_SOFTWARE &&
                         (int64_t)port->width * port->height > MOST_PIXELS_IN_SOFTWARE;
    const bool converts = !is_slow && opn_pixels_can_translate(port);
    /* A download costs more for each byte than the CPU takes to repeat a sample and add the alpha. */
    if (converts && opn_pixels_are_grey(&port->map))
        opn_map_stage_one_plane(&port->map);
    own->conversion.pixels = opn_arena_format(&state->arena, "ortpin/pixels%zu", state->count);
    own->conversion.source = is_input || port->map.has_one_plane ? NULL : find_alpha_source(state, port);
    own->form = opn_pixels_get_form(&own->conversion);
    OPN_TRY(opn_arena_check(&state->arena, error));
    const ortpin_status status =
        converts ? open_converter(state->device, own, is_input, error) : ORTPIN_ERROR_UNSUPPORTED;
    if (status == ORTPIN_ERROR_UNSUPPORTED) {
        opn_error_clear(error);
        port->carrier = OPN_CARRY_VALUES;
        own->form = port->form;
        return ORTPIN_OK;
    }
    port->cpu_writes_alpha = port->map.has_one_plane ? port->map.planes[port->map.plane_count - 1].type != 0
                                                     : port->map.copies_alpha && !own->conversion.source;
    if (port->cpu_writes_alpha)
        opn_log(state->session->runtime, ORTPIN_LOG_INFO, "The stream leaves the alpha of output \"%s\" to the CPU.",
                state->session->ports.outputs[own->position].info.name);
    state->has_pixels = true;
    plan->device_memory += port->form.size;
    return status ? status : opn_tensor_create(state->device, &port->form, false, &own->values, error);
}

static ortpin_status add_ports(opn_plan *plan, bool are_inputs, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state;
    opn_plan_port *ports = are_inputs ? plan->inputs : plan->outputs;
    const opn_port *declared = are_inputs ? state->session->ports.inputs : state->session->ports.outputs;
    for (size_t i = 0; i < (are_inputs ? plan->input_count : plan->output_count); i++) {
        opn_plan_port *port = &ports[i];
        if (port->carrier == OPN_CARRY_NOTHING)
            continue;
        const size_t at = state->count++;
        opn_webgpu_port *own = &state->ports[at];
        *own = (opn_webgpu_port){port, i, port->form, .conversion = {.port = port, .values = declared[i].ort_name}};
        if (port->carrier == OPN_CARRY_PIXELS)
            OPN_TRY(set_up_pixels(plan, own, port, are_inputs, error));
        state->has_frames |= port->width != 0;
        state->names[at] = declared[i].info.name;
        state->bound.names[at] = own->converter ? own->conversion.pixels : own->conversion.values;
        state->bound.are_pixels[at] = own->converter != NULL;
    }
    return ORTPIN_OK;
}

ortpin_status opn_webgpu_plan_open(opn_plan *plan, bool may_tune, ortpin_error *error)
{
    opn_webgpu_plan *state = plan->state = OPN_NEW(opn_webgpu_plan);
    if (!state)
        return OPN_NO_MEMORY(error);
    opn_arena *arena = &state->arena;
    const size_t room = plan->input_count + plan->output_count;
    state->plan = plan;
    state->session = plan->context->session;
    state->device = plan->context->device;
    state->ports = opn_arena_allocate(arena, room, sizeof(opn_webgpu_port));
    state->names = opn_arena_allocate(arena, room, sizeof(char *));
    state->scratch = opn_arena_allocate(arena, room, sizeof(ortpin_tensor *));
    state->slots = opn_arena_allocate(arena, plan->slot_count, sizeof(opn_webgpu_slot));
    OPN_TRY(opn_arena_check(arena, error));
    OPN_TRY(opn_bindings_allocate(&state->bound, room, error));

    OPN_TRY(add_ports(plan, true, error));
    state->bound.input_count = state->input_count = state->count;
    OPN_TRY(add_ports(plan, false, error));
    state->bound.count = state->count;
    for (size_t i = 0; i < plan->slot_count; i++) {
        opn_webgpu_slot *slot = plan->slots[i].state = &state->slots[i];
        slot->tensors = opn_arena_allocate(arena, state->count, sizeof(ortpin_tensor *));
        slot->buffers = opn_arena_allocate(arena, state->count, sizeof(ortpin_tensor *));
        OPN_TRY(opn_arena_check(arena, error));
    }
    for (size_t i = 0; i < state->count; i++) {
        const size_t in_slots = state->ports[i].port->carrier == OPN_CARRY_TENSOR ? 0 : plan->slot_count;
        plan->device_memory += (in_slots + may_tune) * state->ports[i].form.size;
    }
    return opn_webgpu_plan_create_slot_buffers(state, 0, 1, error);
}

ortpin_status opn_webgpu_plan_create_slot_buffers(opn_webgpu_plan *state, size_t first, size_t end, ortpin_error *error)
{
    for (opn_webgpu_slot *slot = state->slots + first; slot < state->slots + end; slot++) {
        for (size_t i = 0; i < state->count; i++)
            if (!slot->buffers[i] && state->ports[i].port->carrier != OPN_CARRY_TENSOR)
                OPN_TRY(opn_tensor_create(state->device, &state->ports[i].form, false, &slot->buffers[i], error));
        opn_atomic_set(&slot->has_buffers, 1);
    }
    return ORTPIN_OK;
}

void opn_webgpu_plan_release_slot_buffers(const opn_webgpu_plan *state, opn_webgpu_slot *slot)
{
    for (size_t i = 0; slot->buffers && i < state->count; i++) {
        ortpin_tensor_release(slot->buffers[i]);
        slot->buffers[i] = NULL;
    }
    opn_atomic_set(&slot->has_buffers, 0);
}

ortpin_status opn_webgpu_plan_create_bound_buffers(opn_webgpu_plan *state, ortpin_error *error)
{
    for (size_t i = 0; i < state->count; i++)
        if (!state->bound.tensors[i])
            OPN_TRY(opn_tensor_create(state->device, &state->ports[i].form, false, &state->bound.tensors[i], error));
    return ORTPIN_OK;
}

void opn_webgpu_plan_close(opn_webgpu_plan *state)
{
    if (!state)
        return;
    opn_instance_destroy(state->route.instance);
    opn_bindings_free(&state->bound);
    for (size_t i = 0; state->slots && i < state->plan->slot_count; i++)
        opn_webgpu_plan_release_slot_buffers(state, &state->slots[i]);
    for (size_t i = 0; i < state->count; i++) {
        ortpin_tensor_release(state->ports[i].values);
        state->device->api->ReleaseSession(state->ports[i].converter);
    }
    if (state->has_pixels)
        opn_webgpu_free_weights(state->device);
    opn_arena_free(&state->arena);
    opn_free(state);
}
