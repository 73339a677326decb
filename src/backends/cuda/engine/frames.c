/* Where the kernel finds a frame's samples. There are three cases:
 * - A frame in the caller's CUDA memory is read and written where it is.
 * - Other frames' rows are copied to or from the device as they are, however their samples are interleaved. Ordinary
 *   memory passes through pinned staging, and memory from ortpin does not.
 * - Where that cannot be done, as for an output with bytes to leave alone, the stream stages the samples. */
#include "backends/cuda/engine/engine.h"

#include "device/host_memory.h"
#include "frame/convert.h"
#include "frame/rows.h"

#include <string.h>

enum { SPAN_ALIGNMENT = 256, ROW_ALIGNMENT = 16 };

static size_t round_up(size_t size, size_t multiple) { return (size + multiple - 1) / multiple * multiple; }
static size_t magnitude(int64_t stride) { return (size_t)(stride < 0 ? -stride : stride); }

int32_t opn_cuda_get_sample_type(ortpin_type type)
{
    switch (type) {
    case ORTPIN_TYPE_UINT8: return OPN_CUDA_UINT8;
    case ORTPIN_TYPE_UINT16: return OPN_CUDA_UINT16;
    case ORTPIN_TYPE_FLOAT16: return OPN_CUDA_FLOAT16;
    case ORTPIN_TYPE_INT32: return OPN_CUDA_INT32;
    case ORTPIN_TYPE_INT64: return OPN_CUDA_INT64;
    default: return OPN_CUDA_FLOAT32;
    }
}

/* The memory of a rectangle of the view's samples, from its lowest address. */
static opn_cuda_span describe_rows(const ortpin_view *view, opn_rectangle part)
{
    const int32_t x = view->x_stride < 0 ? part.x + part.width - 1 : part.x;
    const int32_t y = view->y_stride < 0 ? part.y + part.height - 1 : part.y;
    const size_t width = magnitude(view->x_stride) * (size_t)(part.width - 1) + opn_sample_size(view->type);
    const size_t rows = view->y_stride ? (size_t)part.height : 1;
    return (opn_cuda_span){.start = opn_cuda_address(opn_view_at(view, x, y)),
                           .width = width,
                           .rows = rows,
                           .pitch = rows > 1 ? magnitude(view->y_stride) : 0};
}

static size_t get_extent(const opn_cuda_span *span) { return span->pitch * (span->rows - 1) + span->width; }

static bool is_aligned(const ortpin_view *view)
{
    return !((opn_cuda_address(view->data) | magnitude(view->x_stride) | magnitude(view->y_stride)) %
             opn_sample_size(view->type));
}

ortpin_status opn_cuda_check_frame(const ortpin_device *device, const ortpin_frame *frame,
                                   opn_cuda_allocation *allocation, ortpin_error *error)
{
    *allocation = (opn_cuda_allocation){opn_cuda_of(device)->main.context, true};
    for (int32_t index = frame->channel_count; index >= 0; index--) {
        const ortpin_view *view = opn_frame_view(frame, index);
        const bool others_are_reachable = allocation->is_reachable;
        if (!opn_view_is_used(view))
            continue;
        if (!is_aligned(view))
            return OPN_FAIL(error, ORTPIN_ERROR_INVALID_ARGUMENT,
                            "In CUDA memory, the address and the strides of %s samples must be multiples of %zu.",
                            ortpin_type_get_name(view->type), opn_sample_size(view->type));
        const opn_cuda_span span = describe_rows(view, opn_plane_get_extent(frame, index));
        OPN_TRY(opn_cuda_find_allocation(device, "The frame", span.start, get_extent(&span), allocation, error));
        allocation->is_reachable &= others_are_reachable;
    }
    return ORTPIN_OK;
}

/* The samples of a plane that this run reads or writes. It may be empty for an output. */
static opn_rectangle find_part(const opn_plan_port *port, const opn_transfer *transfer, int32_t index)
{
    const ortpin_frame *frame = transfer->frame;
    const opn_rectangle whole = opn_plane_get_extent(frame, index);
    const opn_rectangle window = transfer->geometry.windows[port->map.planes[index].grid], kept = transfer->kept;
    int32_t left = opn_clamp(window.x, 0, whole.width - 1), top = opn_clamp(window.y, 0, whole.height - 1);
    int32_t right = opn_clamp(window.x + window.width, 1, whole.width);
    int32_t bottom = opn_clamp(window.y + window.height, 1, whole.height);
    if (port->map.is_output) {
        const bool is_chroma = opn_plane_is_chroma(frame, index);
        const int32_t across = is_chroma ? frame->chroma_shift_x : 0, down = is_chroma ? frame->chroma_shift_y : 0;
        left = opn_most(left, opn_subsample(kept.x, across));
        top = opn_most(top, opn_subsample(kept.y, down));
        right = opn_least(right, opn_subsample(kept.x + kept.width, across));
        bottom = opn_least(bottom, opn_subsample(kept.y + kept.height, down));
    }
    return (opn_rectangle){left, top, opn_most(right - left, 0), opn_most(bottom - top, 0)};
}

/* Adds the rows to a span whose samples they are interleaved with, or else as a new span. */
static opn_cuda_span *add_rows(opn_cuda_image *image, opn_cuda_span rows)
{
    enum { LARGEST_PIXEL = 16 };
    for (opn_cuda_span *span = image->spans; span < image->spans + image->span_count; span++) {
        const cu_address start = span->start < rows.start ? span->start : rows.start;
        const cu_address old_end = span->start + span->width, new_end = rows.start + rows.width;
        const size_t width = (size_t)((old_end > new_end ? old_end : new_end) - start);
        if (span->pitch == rows.pitch && span->rows == rows.rows && width <= span->width + rows.width &&
            span->start + rows.start - 2 * start < LARGEST_PIXEL && (rows.rows == 1 || width <= rows.pitch)) {
            span->start = start;
            span->width = width;
            return span;
        }
    }
    image->spans[image->span_count] = rows;
    return &image->spans[image->span_count++];
}

/* Describes the frame's planes where they are. With `device_end`, it also finds the spans that hold them, and describes
 * the planes in a copy of those, at offsets from `*device_end`, which it advances. False if the rows cannot be copied:
 * they overlap, as in a transposed frame, or copying an output would overwrite bytes that are not its own. */
static bool describe_image(const opn_plan_port *port, const opn_transfer *transfer, const ortpin_frame *frame,
                           opn_cuda_image *image, size_t *device_end)
{
    const opn_pixel_map *map = &port->map;
    const opn_cuda_span *holders[OPN_MAX_PLANES] = {NULL};
    size_t sample_bytes = 0, span_bytes = 0;
    image->span_count = 0;
    for (int32_t index = 0; index < map->plane_count; index++) {
        const opn_plane *described = &map->planes[index];
        const ortpin_view *view = opn_frame_view(frame, index);
        if (!described->type)
            continue;
        const opn_rectangle window = transfer->geometry.windows[described->grid];
        const opn_rectangle part = find_part(port, transfer, index);
        const int32_t x = part.x - window.x, y = part.y - window.y;
        image->planes[index] = (opn_cuda_plane){opn_cuda_address(view->data) +
                                                    (cu_address)(window.x * view->x_stride + window.y * view->y_stride),
                                                view->x_stride,
                                                view->y_stride,
                                                opn_cuda_get_sample_type(view->type),
                                                described->shift,
                                                {x, y},
                                                {x + part.width - 1, y + part.height - 1}};
        if (!device_end || !part.width || !part.height)
            continue;
        const opn_cuda_span rows = describe_rows(view, part);
        if (!is_aligned(view) || (rows.rows > 1 && (rows.width > rows.pitch || rows.pitch > INT32_MAX)))
            return false;
        holders[index] = add_rows(image, rows);
        sample_bytes += opn_sample_size(view->type) * (size_t)part.width * rows.rows;
    }
    for (opn_cuda_span *span = image->spans; device_end && span < image->spans + image->span_count; span++) {
        const bool is_tight = span->pitch == span->width && span->width % 4 == 0;
        span->device_pitch = is_tight ? span->width : round_up(span->width, ROW_ALIGNMENT);
        span->on_device = *device_end + span->start % 4; /* which keeps the samples aligned */
        *device_end = round_up(span->on_device + span->device_pitch * span->rows, SPAN_ALIGNMENT);
        span_bytes += span->width * span->rows;
    }
    for (int32_t index = 0; index < map->plane_count; index++) {
        const opn_cuda_span *span = holders[index];
        opn_cuda_plane *plane = &image->planes[index];
        if (!span)
            continue;
        const int64_t lowest_row = plane->pitch < 0 ? plane->last[OPN_Y] : plane->first[OPN_Y];
        const cu_address in_row = plane->origin + (cu_address)(lowest_row * plane->pitch) - span->start;
        plane->pitch = ((plane->pitch > 0) - (plane->pitch < 0)) * (int64_t)span->device_pitch;
        plane->origin = span->on_device + in_row - (cu_address)(lowest_row * plane->pitch);
    }
    return !map->is_output || sample_bytes == span_bytes;
}

size_t opn_cuda_get_padding(const opn_plan_port *port)
{
    const size_t rows = (size_t)port->map.window_sizes[OPN_GRID_FULL][OPN_Y];
    return (size_t)port->image_count * (size_t)port->map.plane_count * (SPAN_ALIGNMENT + ROW_ALIGNMENT * (rows + 1));
}

bool opn_cuda_takes_frames(opn_plan *plan, opn_slot *slot, size_t index)
{
    const opn_plan_port *port = &plan->inputs[index];
    const opn_transfer *transfer = &slot->inputs[index];
    const opn_cuda_port *own = &((opn_cuda_slot *)slot->state)->ports[index];
    size_t size = 0;
    for (int32_t number = 0; number < port->image_count; number++)
        if (!describe_image(port, transfer, &transfer->frame[number], own->images, &size))
            return false;
    return size <= own->buffer_size;
}

static void describe_staged(const opn_plan_port *port, cu_address start, opn_cuda_image *image)
{
    const opn_pixel_map *map = &port->map;
    image->span_count = 0;
    for (int32_t index = 0; index < map->plane_count; index++) {
        const opn_plane *plane = &map->planes[index];
        const int32_t *size = map->window_sizes[plane->grid];
        image->planes[index] = (opn_cuda_plane){start + plane->offset,
                                                plane->step,
                                                plane->pitch,
                                                opn_cuda_get_sample_type(plane->type),
                                                plane->shift,
                                                {0, 0},
                                                {size[OPN_X] - 1, size[OPN_Y] - 1}};
    }
}

/* Whether a later conversion of this run could read samples of this input that an earlier one has overwritten. */
static bool is_overwritten(const opn_plan *plan, const opn_slot *slot, size_t index)
{
    bool is_read = false, is_written = false;
    for (size_t output = 0; index == plan->source && output < plan->output_count; output++) {
        const opn_plan_port *port = &plan->outputs[output];
        is_read |= opn_cuda_converts(port) && opn_map_reads_source(&port->map);
        for (int32_t to = 0; port->carrier == OPN_CARRY_TEXTURE && to < port->image_count; to++)
            for (int32_t from = 0; from < plan->inputs[index].image_count; from++)
                is_written |= opn_frames_touch(&slot->inputs[index].frame[from], &slot->outputs[output].frame[to]);
    }
    return is_read && is_written;
}

static ortpin_status needs_copy(const opn_plan *plan, const opn_slot *slot, size_t index, bool *copies,
                                ortpin_error *error)
{
    *copies = plan->inputs[index].carrier == OPN_CARRY_PIXELS || is_overwritten(plan, slot, index);
    for (int32_t number = 0; !*copies && number < plan->inputs[index].image_count; number++) {
        opn_cuda_allocation allocation;
        OPN_TRY(opn_cuda_check_frame(plan->context->device, &slot->inputs[index].frame[number], &allocation, error));
        *copies = !allocation.is_reachable;
    }
    return ORTPIN_OK;
}

static ortpin_status reserve(const opn_cuda *cuda, const opn_cuda_slot *slot, opn_cuda_port *port, size_t size,
                             ortpin_error *error)
{
    if (size <= port->buffer_size)
        return ORTPIN_OK;
    OPN_TRY(OPN_CU(&cuda->driver, finish_stream(slot->queue.stream), "finish its work", error));
    if (port->buffer)
        (void)cuda->driver.free(port->buffer);
    port->buffer = port->buffer_size = 0;
    OPN_TRY(OPN_CU(&cuda->driver, allocate(&port->buffer, size), "allocate a frame's buffer", error));
    port->buffer_size = size;
    return ORTPIN_OK;
}

ortpin_status opn_cuda_place_frames(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error)
{
    const opn_plan_port *port = &plan->inputs[index];
    const opn_transfer *transfer = &slot->inputs[index];
    opn_cuda_port *own = &((opn_cuda_slot *)slot->state)->ports[index];
    size_t size = 0;
    bool copies;
    if (transfer->data) {
        for (int32_t number = 0; number < port->image_count; number++)
            describe_staged(port, own->landing + (size_t)number * port->map.staged_size, &own->images[number]);
        return ORTPIN_OK;
    }
    OPN_TRY(needs_copy(plan, slot, index, &copies, error));
    for (int32_t number = 0; number < port->image_count; number++)
        if (!describe_image(port, transfer, &transfer->frame[number], &own->images[number], copies ? &size : NULL))
            return OPN_FAIL(error, ORTPIN_ERROR_UNSUPPORTED,
                            "This CUDA frame has to be copied, since it is also an output or is in another context's "
                            "memory. That needs rows that do not overlap, and an output that fills its pixels.");
    OPN_TRY(reserve(plan->context->device->state, slot->state, own, size, error));
    for (opn_cuda_image *image = own->images; copies && image < own->images + port->image_count; image++) {
        for (int32_t plane = 0; plane < port->map.plane_count; plane++)
            image->planes[plane].origin += own->buffer;
        for (opn_cuda_span *span = image->spans; span < image->spans + image->span_count; span++) {
            if (transfer->memory &&
                !opn_host_memory_contains(plan->context->device, opn_cuda_pointer(span->start), get_extent(span)))
                span->staging = (uint8_t *)transfer->memory + span->on_device;
            span->on_device += own->buffer;
        }
    }
    return ORTPIN_OK;
}

static bool is_one_block(const opn_cuda_span *span)
{
    return span->rows == 1 || (span->pitch == span->width && span->device_pitch == span->width);
}

/* An input bypasses the CPU's caches at any size, since the GPU reads from those at a fraction of the bus's speed. */
static void stage_rows(const opn_cuda_span *span, bool is_input, size_t first, size_t end)
{
    const size_t rows_at_once = is_one_block(span) ? end - first : 1, size = rows_at_once * span->width;
    const bool streams = is_input || (is_one_block(span) && span->width * span->rows >= OPN_STREAMING_SIZE);
    for (size_t row = first; row < end; row += rows_at_once) {
        uint8_t *frame = opn_cuda_pointer(span->start + row * span->pitch);
        uint8_t *staging = span->staging + row * span->device_pitch;
        if (streams)
            opn_get_kernels()->stream(is_input ? staging : frame, is_input ? frame : staging, size);
        else
            memcpy(is_input ? staging : frame, is_input ? frame : staging, size);
    }
    if (streams)
        opn_get_kernels()->flush();
}

/* An image's staging is cut into bands, each with the same share of every span's rows. */
typedef struct banded_copy {
    const opn_cuda_image *image;
    bool is_input;
    size_t band_count;
} banded_copy;

static void stage_bands(const void *user, size_t first, size_t end)
{
    const banded_copy *copy = user;
    for (const opn_cuda_span *span = copy->image->spans; span < copy->image->spans + copy->image->span_count; span++)
        if (span->staging)
            stage_rows(span, copy->is_input, first * span->rows / copy->band_count,
                       end * span->rows / copy->band_count);
}

/* All planes are one task for the pool, so that its threads are woken and waited for only once. */
void opn_cuda_stage_frames(opn_plan *plan, opn_slot *slot, size_t index)
{
    const opn_cuda_image *images = ((const opn_cuda_slot *)slot->state)->ports[index].images;
    for (int32_t number = 0; images && number < plan->inputs[index].image_count; number++) {
        banded_copy copy = {&images[number], index < plan->input_count};
        size_t size = 0;
        for (const opn_cuda_span *span = copy.image->spans; span < copy.image->spans + copy.image->span_count; span++) {
            size += span->staging ? span->width * span->rows : 0;
            copy.band_count = span->staging && span->rows > copy.band_count ? span->rows : copy.band_count;
        }
        if (copy.band_count)
            opn_pool_run(plan->context->pool, stage_bands, &copy, copy.band_count, size / copy.band_count);
    }
}

static cu_result copy_span(const opn_cuda_driver *driver, const opn_cuda_span *span, bool is_output, cu_stream stream)
{
    const cu_side_2d frame = {.memory_type = CU_MEMORY_UNIFIED,
                              .address = span->staging ? opn_cuda_address(span->staging) : span->start,
                              .pitch = span->pitch};
    const cu_side_2d own = {.memory_type = CU_MEMORY_UNIFIED, .address = span->on_device, .pitch = span->device_pitch};
    const cu_copy_2d copy = {is_output ? own : frame, is_output ? frame : own, span->width, span->rows};
    if (span->staging || is_one_block(span))
        return driver->copy(copy.target.address, copy.source.address,
                            span->device_pitch * (span->rows - 1) + span->width, stream);
    return driver->copy_2d(&copy, stream);
}

ortpin_status opn_cuda_copy_frames(opn_plan *plan, opn_slot *slot, size_t index, ortpin_error *error)
{
    const opn_cuda_driver *driver = &opn_cuda_of(plan->context->device)->driver;
    const opn_cuda_slot *own = slot->state;
    const opn_cuda_image *images = own->ports[index].images;
    for (const opn_cuda_image *image = images; image < images + plan->inputs[index].image_count; image++)
        for (const opn_cuda_span *span = image->spans; span < image->spans + image->span_count; span++)
            OPN_TRY(opn_cuda_check(driver, copy_span(driver, span, index >= plan->input_count, own->queue.stream),
                                   "copy a frame", error));
    return ORTPIN_OK;
}
