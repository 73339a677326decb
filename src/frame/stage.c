/* Moves a frame's raw samples to and from the staged copy, in which they cross the bus to an engine. */
#include "frame/rows.h"

#include <string.h>

typedef struct staging {
    const opn_conversion *conversion;
    const opn_kernels *kernels;
    opn_packing packing; /* with no `pixel_size` unless the frame's pixels have the bytes that the map says */
    bool is_streaming;
    int32_t plane;
    opn_rectangle area; /* the samples to move, in the frame's coordinates */
} staging;

void opn_packing_write(const opn_packing *packing, const opn_kernels *kernels, opn_chunk chunk, const uint32_t *pixels)
{
    uint8_t *target = opn_packing_at(packing, chunk.x, chunk.y);
    const size_t count = (size_t)chunk.count;
    if (packing->pixel_size == 3) {
        kernels->narrow(pixels, target, count);
    } else if (packing->mask == UINT32_MAX) {
        memcpy(target, pixels, 4 * count);
    } else {
        const size_t whole = count - packing->lacks_last_byte;
        kernels->merge(pixels, packing->mask, target, whole);
        for (size_t byte = 0; whole < count && byte < 3; byte++)
            if (packing->mask >> 8 * byte & 1)
                target[4 * whole + byte] = (uint8_t)(pixels[whole] >> 8 * byte);
    }
}

static void copy_bytes(const staging *job, void *target, const void *source, size_t size)
{
    if (job->is_streaming)
        job->kernels->stream(target, source, size);
    else
        memcpy(target, source, size);
}

/* A plane in the staged copy, at the frame's coordinates. */
static opn_samples find_staged(const staging *job, int32_t index, int32_t x, int32_t y)
{
    const opn_plane *plane = &job->conversion->map->planes[index];
    const opn_rectangle window = job->conversion->geometry->windows[plane->grid];
    uint8_t *data = (uint8_t *)job->conversion->data + plane->offset;
    return (opn_samples){data + (size_t)(y - window.y) * plane->pitch + (size_t)(x - window.x) * plane->step,
                         plane->step, plane->type};
}

static uint32_t *find_staged_pixels(const staging *job, int32_t x, int32_t y)
{
    const opn_rectangle window = job->conversion->geometry->windows[OPN_GRID_FULL];
    return (uint32_t *)job->conversion->data + (size_t)(y - window.y) * (size_t)window.width + (size_t)(x - window.x);
}

static void read_pixels(const staging *job, opn_chunk real, uint32_t *pixels)
{
    const opn_pixel_map *map = job->conversion->map;
    const size_t count = (size_t)real.count;
    if (job->packing.pixel_size == 3) {
        job->kernels->widen(opn_packing_at(&job->packing, real.x, real.y), pixels, count);
        return;
    }
    memset(pixels, 0, 4 * count);
    for (int32_t index = 0; index < map->plane_count; index++) {
        const opn_samples source = opn_view_get_samples(opn_frame_view(job->conversion->frame, index), real.x, real.y);
        if (map->planes[index].type)
            job->kernels->gather(&source, pixels, map->planes[index].component, count);
    }
}

/* Pixels that are not simply copied are put together on the stack, so that the staged copy is written once. */
static void assemble_pixels(const staging *job, int32_t x, int32_t y, int32_t end)
{
    const opn_rectangle extent = opn_plane_get_extent(job->conversion->frame, 0);
    for (; x < end; x += OPN_CHUNK) {
        uint32_t pixels[OPN_CHUNK];
        int32_t before;
        const int32_t count = opn_least(OPN_CHUNK, end - x);
        const opn_chunk real = opn_chunk_clip((opn_chunk){x, y, count}, extent, &before);
        read_pixels(job, real, pixels + before);
        for (int32_t index = 0; index < before; index++)
            pixels[index] = pixels[before];
        for (int32_t index = opn_most(before + real.count, 1); index < count; index++)
            pixels[index] = pixels[index - 1];
        memcpy(find_staged_pixels(job, x, y), pixels, 4 * (size_t)count);
    }
}

static void fill_pixel_row(const staging *job, opn_chunk row)
{
    if (job->packing.pixel_size != 4) {
        assemble_pixels(job, row.x, row.y, row.x + row.count);
        return;
    }
    int32_t before;
    const opn_chunk real = opn_chunk_clip(row, opn_plane_get_extent(job->conversion->frame, 0), &before);
    assemble_pixels(job, row.x, row.y, row.x + before);
    copy_bytes(job, find_staged_pixels(job, row.x + before, row.y), opn_packing_at(&job->packing, real.x, real.y),
               4 * (size_t)real.count - job->packing.lacks_last_byte);
    assemble_pixels(job, row.x + before + real.count, row.y, row.x + row.count);
}

static void fill_plane_row(const staging *job, opn_chunk row)
{
    const ortpin_frame *frame = job->conversion->frame;
    int32_t before;
    const opn_chunk real = opn_chunk_clip(row, opn_plane_get_extent(frame, job->plane), &before);
    /* The left edge repeated, the samples themselves, and the right edge repeated. */
    const int32_t starts[] = {0, before, before + real.count, row.count};
    for (int part = 0; part < 3; part++) {
        opn_samples source =
            opn_view_get_samples(opn_frame_view(frame, job->plane), real.x + (part == 2 ? real.count - 1 : 0), real.y);
        const opn_samples target = find_staged(job, job->plane, row.x + starts[part], row.y);
        source.stride *= part == 1;
        job->kernels->copy(&source, &target, (size_t)(starts[part + 1] - starts[part]));
    }
}

/* Gives each byte of a pixel the staged copy's one sample. */
static void spread_row(const staging *job, opn_chunk row)
{
    const uint8_t *samples = find_staged(job, 0, row.x, row.y).data;
    for (int32_t done = 0; done < row.count; done += OPN_CHUNK) {
        uint32_t pixels[OPN_CHUNK];
        const int32_t count = opn_least(OPN_CHUNK, row.count - done);
        for (int32_t index = 0; index < count; index++)
            pixels[index] = samples[done + index] * 0x01010101U;
        opn_packing_write(&job->packing, job->kernels, (opn_chunk){row.x + done, row.y, count}, pixels);
    }
}

static void drain_row(const staging *job, opn_chunk row)
{
    const opn_packing *packing = &job->packing;
    if (packing->pixel_size && job->conversion->map->has_one_plane) {
        spread_row(job, row);
    } else if (packing->pixel_size == 4 && packing->mask == UINT32_MAX) {
        copy_bytes(job, opn_packing_at(packing, row.x, row.y), find_staged_pixels(job, row.x, row.y),
                   4 * (size_t)row.count);
    } else if (packing->pixel_size) {
        opn_packing_write(packing, job->kernels, row, find_staged_pixels(job, row.x, row.y));
    } else {
        const opn_samples source = find_staged(job, job->plane, row.x, row.y);
        const opn_samples target =
            opn_view_get_samples(opn_frame_view(job->conversion->frame, job->plane), row.x, row.y);
        job->kernels->copy(&source, &target, (size_t)row.count);
    }
}

static void move_rows(const void *user, size_t first, size_t end)
{
    const staging *job = user;
    const opn_pixel_map *map = job->conversion->map;
    for (size_t row = first; row < end; row++)
        (map->is_output   ? drain_row
         : map->is_packed ? fill_pixel_row
                          : fill_plane_row)(job, (opn_chunk){job->area.x, job->area.y + (int32_t)row, job->area.width});
    job->kernels->flush();
}

/* The frames of a batch share a map, but each may lie otherwise in memory. */
static opn_packing find_packing(const opn_conversion *conversion)
{
    const opn_pixel_map *map = conversion->map;
    opn_packing packing = {0};
    bool is_same = (map->is_packed || map->has_one_plane) && opn_frame_get_packing(conversion->frame, &packing);
    for (int32_t index = 0; is_same && index < map->plane_count; index++)
        is_same =
            map->planes[index].component == (index < map->plane_count - 1 ? packing.components[index] : packing.alpha);
    return is_same ? packing : (opn_packing){0};
}

void opn_stage(opn_pool *pool, const opn_conversion *conversion)
{
    const opn_pixel_map *map = conversion->map;
    staging job = {conversion, opn_get_kernels(), find_packing(conversion), map->staged_size >= OPN_STREAMING_SIZE};
    const bool moves_pixels = map->is_output ? job.packing.pixel_size != 0 : map->is_packed;
    for (; job.plane < map->plane_count; job.plane++) {
        const opn_plane *plane = &map->planes[job.plane];
        job.area = map->is_output ? opn_conversion_get_kept(conversion, plane->grid)
                                  : conversion->geometry->windows[plane->grid];
        if (!plane->type || !job.area.width)
            continue;
        opn_pool_run(pool, move_rows, &job, (size_t)job.area.height,
                     (moves_pixels ? 4 : plane->step) * (size_t)job.area.width);
        if (moves_pixels)
            break;
    }
}

static bool window_is_frame(const opn_conversion *conversion)
{
    const opn_rectangle window = conversion->geometry->windows[OPN_GRID_FULL];
    return !window.x && !window.y && window.width == conversion->frame->width &&
           window.height == conversion->frame->height &&
           (!conversion->map->is_output ||
            (conversion->kept.width == window.width && conversion->kept.height == window.height));
}

void *opn_find_own_staged_copy(const opn_conversion *conversion)
{
    const opn_packing packing = find_packing(conversion);
    const bool is_tight = conversion->map->is_packed && packing.pixel_size == 4 && !packing.lacks_last_byte &&
                          packing.stride == 4 * (int64_t)conversion->frame->width && (uintptr_t)packing.pixels % 4 == 0;
    return is_tight && window_is_frame(conversion) && (!conversion->map->is_output || packing.mask == UINT32_MAX)
               ? packing.pixels
               : NULL;
}

void *opn_find_own_tensor(const opn_conversion *conversion)
{
    const opn_pixel_map *map = conversion->map;
    const ortpin_frame *frame = conversion->frame;
    void *data = frame->channels[0].data;
    if (frame->matrix || frame->color || frame->clamp || frame->white != 0 || opn_view_is_used(&frame->alpha) ||
        map->has_fixed_geometry || !window_is_frame(conversion) || frame->width != map->tensor.width ||
        frame->height != map->tensor.height || !data || (uintptr_t)data % opn_element_size(map->tensor.type))
        return NULL;
    for (int32_t channel = 0; channel < frame->channel_count; channel++) {
        const ortpin_view *view = &frame->channels[channel], wanted = opn_image_get_view(&map->tensor, data, channel);
        const opn_formula *formula = &map->formulas[channel];
        if (view->type != wanted.type || view->data != wanted.data || view->x_stride != wanted.x_stride ||
            view->y_stride != wanted.y_stride || formula->weights[0] != 1 || formula->offset != 0)
            return NULL;
    }
    return map->resamplers[0].taps[OPN_X] || map->resamplers[0].taps[OPN_Y] ? NULL : data;
}
