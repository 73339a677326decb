/* Copies that change no value. */
#include "frame/rows.h"

#include <string.h>

enum { PAGE = 4096 };

typedef struct byte_copy {
    uint8_t *target;
    const uint8_t *source;
    size_t size;
    bool is_streaming;
} byte_copy;

static void copy_pages(const void *user, size_t first, size_t end)
{
    const byte_copy *copy = user;
    const size_t start = first * PAGE, size = (end * PAGE < copy->size ? end * PAGE : copy->size) - start;
    if (!copy->is_streaming) {
        memcpy(copy->target + start, copy->source + start, size);
        return;
    }
    const opn_kernels *kernels = opn_get_kernels();
    kernels->stream(copy->target + start, copy->source + start, size);
    kernels->flush();
}

void opn_copy(opn_pool *pool, void *target, const void *source, size_t size, bool is_for_device)
{
    const byte_copy copy = {target, source, size, is_for_device || size >= OPN_STREAMING_SIZE};
    if (size && target != source)
        opn_pool_run(pool, copy_pages, &copy, (size + PAGE - 1) / PAGE, PAGE);
}

typedef struct view_copy {
    ortpin_view source, target;
    int32_t width;
} view_copy;

static void copy_rows(const void *user, size_t first, size_t end)
{
    const view_copy *copy = user;
    for (size_t y = first; y < end; y++) {
        const opn_samples from = opn_view_get_samples(&copy->source, 0, (int32_t)y);
        const opn_samples to = opn_view_get_samples(&copy->target, 0, (int32_t)y);
        opn_get_kernels()->copy(&from, &to, (size_t)copy->width);
    }
}

static size_t get_plane_size(const ortpin_frame *frame, int32_t index)
{
    const opn_rectangle extent = opn_plane_get_extent(frame, index);
    return opn_sample_size(opn_frame_view(frame, index)->type) * (size_t)extent.width * (size_t)extent.height;
}

size_t opn_frame_size(const ortpin_frame *frame)
{
    size_t size = 0;
    for (int32_t index = 0; index <= frame->channel_count; index++)
        size += get_plane_size(frame, index);
    return size;
}

void opn_frame_move(opn_pool *pool, ortpin_frame *frame, void *memory)
{
    uint8_t *plane = memory;
    for (int32_t index = 0; index <= frame->channel_count; index++) {
        ortpin_view *view = opn_frame_edit_view(frame, index);
        if (!opn_view_is_used(view))
            continue;
        const opn_rectangle extent = opn_plane_get_extent(frame, index);
        view_copy copy = {*view, *view, extent.width};
        copy.target.data = plane;
        copy.target.x_stride = (int64_t)opn_sample_size(view->type);
        copy.target.y_stride = copy.target.x_stride * extent.width;
        opn_pool_run(pool, copy_rows, &copy, (size_t)extent.height, (size_t)copy.target.y_stride);
        *view = copy.target;
        plane += get_plane_size(frame, index);
    }
}
