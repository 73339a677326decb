/* Describes a job's frames to the engine, and moves their pixels into and out of a slot. */
#include "stream/transfer.h"

#include "device/host_memory.h"

/* The frame as the port places it in its tensor. */
static opn_placed_frame place_frame(const ortpin_frame *frame, const opn_plan_port *port, opn_frame_placement placement)
{
    const opn_image tensor = {port->form.type, port->layout, port->width, port->height, opn_frame_depth(frame)};
    return (opn_placed_frame){frame, tensor, placement, port->margin};
}

/* The engine is offered each frame that can be staged. It can take alpha and chroma only from a source that it has, and
 * the CPU only from a source in the process's memory. */
static ortpin_status choose_carrier(opn_job *job, size_t index, ortpin_error *error)
{
    const opn_argument *argument = &job->inputs[index];
    opn_plan_port *port = &job->ports[index];
    const opn_carrier source = opn_map_reads_source(&port->map) ? job->ports[job->source].carrier : OPN_CARRY_NOTHING;
    const bool may_stage =
        job->wants_engine && port->map.staged_size && !argument->is_fed_back && source != OPN_CARRY_VALUES;
    port->carrier = opn_frame_is_on_device(argument->frames) ? OPN_CARRY_TEXTURE
                    : may_stage                              ? OPN_CARRY_PIXELS
                                                             : OPN_CARRY_VALUES;
    if ((source == OPN_CARRY_VALUES && port->carrier == OPN_CARRY_TEXTURE) ||
        (source == OPN_CARRY_TEXTURE && port->carrier == OPN_CARRY_VALUES))
        return OPN_FAIL(error, ORTPIN_ERROR_UNSUPPORTED,
                        "Alpha and chroma cannot pass between a frame on the GPU and one in memory that has more than "
                        "four channels or is fed back. %s",
                        port->map.copies_alpha ? "Remove the `alpha` view of either frame." : "Use ORTPIN_COLOR_LUMA.");
    return ORTPIN_OK;
}

static opn_placed_frame place_port(const opn_job *job, size_t index)
{
    return place_frame(job->inputs[index].frames, &job->ports[index], job->ports[index].placement);
}

static void make_maps(opn_job *job)
{
    const size_t inputs = job->stream->ports->input_count, count = opn_stream_port_count(job->stream);
    const bool has_source = job->source != SIZE_MAX;
    opn_placed_frame source = {0};
    if (has_source) {
        job->ports[job->source].margin = 0;
        source = place_port(job, job->source);
        for (size_t index = inputs; index < count; index++)
            if (job->inputs[index].frames) {
                const opn_placed_frame output = place_port(job, index);
                source.margin = opn_most(source.margin, opn_map_get_source_margin(&output, &source));
            }
        job->ports[job->source].margin = source.margin;
    }
    for (size_t index = 0; index < count; index++) {
        if (!job->inputs[index].frames)
            continue;
        const opn_placed_frame placed = place_port(job, index);
        if (index < inputs)
            opn_map_input(&placed, &job->ports[index].map);
        else
            opn_map_output(&placed, has_source ? &source : NULL, &job->ports[index].map);
    }
}

ortpin_status opn_job_describe_frames(opn_job *job, ortpin_error *error)
{
    const opn_ports *ports = job->stream->ports;
    make_maps(job);
    for (size_t input = 0; input < ports->input_count; input++)
        if (job->inputs[input].frames)
            OPN_TRY(choose_carrier(job, input, error));
    for (size_t output = 0; output < ports->output_count; output++)
        if (job->outputs[output].frames)
            OPN_TRY(opn_name_port(choose_carrier(job, ports->input_count + output, error), "Output",
                                  &ports->outputs[output], error));
    return ORTPIN_OK;
}

ortpin_status opn_transfer_open(opn_pool *pool, const opn_plan_port *port, opn_transfer *transfer, ortpin_error *error)
{
    const int32_t *window = port->map.window_sizes[OPN_GRID_FULL];
    if (!port->layout || (port->carrier != OPN_CARRY_VALUES && !port->cpu_writes_alpha))
        return ORTPIN_OK;
    OPN_TRY(opn_pool_grow(pool, opn_estimate_work(&port->map.tensor, window[OPN_X], window[OPN_Y]), error));
    return opn_converter_create(&port->map, OPN_MAX_HELPERS + 1, &transfer->converter, error);
}

static int32_t count_images(const opn_plan_port *port) { return opn_most(port->image_count, 1); }

/* `index` counts the inputs, and then the outputs. */
static opn_conversion describe_image(const opn_plan *plan, const opn_slot *slot, size_t index, int32_t image)
{
    const opn_plan_port *port = &plan->inputs[index];
    const opn_transfer *transfer = &slot->inputs[index];
    const size_t size =
        port->carrier == OPN_CARRY_PIXELS ? port->map.staged_size : opn_image_get_size(&port->map.tensor);
    opn_conversion conversion = {&port->map, &transfer->geometry, &transfer->frame[image], .kept = transfer->kept};
    if (transfer->data)
        conversion.data = (uint8_t *)transfer->data + (size_t)image * size;
    if (plan->source != SIZE_MAX) {
        /* An image takes the source frame at its own place in the batch, so a single one takes the middle frame. */
        const int32_t source = (2 * image + 1) * count_images(&plan->inputs[plan->source]) / (2 * count_images(port));
        conversion.source = &slot->inputs[plan->source].frame[source];
    }
    return conversion;
}

static void place_transfer(const opn_plan *plan, opn_slot *slot, size_t index)
{
    const opn_plan_port *port = &plan->inputs[index];
    opn_transfer *transfer = &slot->inputs[index];
    const opn_placed_frame placed = place_frame(transfer->frame, port, transfer->placement);
    opn_placed_frame source = {0};
    if (port->map.is_output && plan->source != SIZE_MAX)
        source = place_frame(slot->inputs[plan->source].frame, &plan->inputs[plan->source],
                             slot->inputs[plan->source].placement);
    opn_map_place(&port->map, &placed, &source, &transfer->geometry);
}

/* The frame's own memory, if the engine can take that as it is. */
static void *borrow(const opn_plan *plan, const opn_slot *slot, size_t index)
{
    const opn_conversion conversion = describe_image(plan, slot, index, 0);
    if (!plan->borrows_frames || count_images(&plan->inputs[index]) > 1 ||
        (slot->is_preparing && index >= plan->input_count))
        return NULL;
    return plan->inputs[index].carrier == OPN_CARRY_VALUES ? opn_find_own_tensor(&conversion)
                                                           : opn_find_own_staged_copy(&conversion);
}

static void point_transfer(const opn_job *job, opn_slot *slot, size_t index)
{
    const opn_plan *plan = job->plan;
    const opn_argument *argument = &job->inputs[index];
    const opn_plan_port *port = &plan->inputs[index];
    opn_transfer *transfer = &slot->inputs[index];
    transfer->data = NULL;
    transfer->tensor = port->carrier == OPN_CARRY_TENSOR ? argument->tensor : NULL;
    if (transfer->frame)
        place_transfer(plan, slot, index);
    if (port->carrier != OPN_CARRY_VALUES && port->carrier != OPN_CARRY_PIXELS)
        return;
    if (port->carrier == OPN_CARRY_PIXELS && plan->engine->takes_frames &&
        plan->engine->takes_frames(job->plan, slot, index))
        return;
    transfer->data = transfer->memory;
    /* Only a provider that pins the caller's memory can copy from it. Any other engine reads just its own. */
    if (transfer->data && !transfer->frame && plan->context->device->provider->pin &&
        opn_host_memory_contains(plan->context->device, argument->tensor->data, port->form.size))
        transfer->data = argument->tensor->data;
    if (!transfer->data && transfer->frame)
        transfer->data = borrow(plan, slot, index);
    if (!transfer->data) {
        transfer->tensor = transfer->buffer ? transfer->buffer : argument->tensor;
        transfer->data = transfer->tensor->data;
    }
}

static void move_images(opn_pool *pool, const opn_plan *plan, const opn_slot *slot, size_t index)
{
    const opn_plan_port *port = &plan->inputs[index];
    const opn_transfer *transfer = &slot->inputs[index];
    const bool is_borrowed = !transfer->memory && !transfer->tensor;
    for (int32_t image = 0; image < count_images(port); image++) {
        opn_conversion conversion = describe_image(plan, slot, index, image);
        conversion.only_alpha = port->cpu_writes_alpha;
        if (port->carrier == OPN_CARRY_PIXELS && !is_borrowed)
            opn_stage(pool, &conversion);
        if (conversion.only_alpha || (port->carrier == OPN_CARRY_VALUES && !is_borrowed))
            opn_convert(pool, transfer->converter, &conversion);
    }
}

void opn_transfer_inputs(const opn_job *job, opn_slot *slot)
{
    const opn_plan *plan = job->plan;
    opn_pool *pool = &job->stream->pool;
    for (size_t index = 0; index < plan->input_count + plan->output_count; index++)
        point_transfer(job, slot, index);
    for (size_t input = 0; input < plan->input_count; input++) {
        const opn_transfer *transfer = &slot->inputs[input];
        if (transfer->data && transfer->frame)
            move_images(pool, plan, slot, input);
        else if (transfer->data)
            opn_copy(pool, transfer->data, job->inputs[input].tensor->data, plan->inputs[input].form.size,
                     transfer->memory != NULL);
    }
}

void opn_transfer_outputs(const opn_job *job, const opn_slot *slot)
{
    const opn_plan *plan = job->plan;
    opn_pool *pool = &job->stream->pool;
    for (size_t output = 0; output < plan->output_count; output++) {
        const opn_transfer *transfer = &slot->outputs[output];
        if (transfer->data && !transfer->frame)
            opn_copy(pool, job->outputs[output].tensor->data, transfer->data, plan->outputs[output].form.size, false);
        else if (transfer->data && transfer->kept.width && transfer->kept.height)
            move_images(pool, plan, slot, plan->input_count + output);
    }
}
