/* Makes pixel maps: the planes and their staged copy here, the formulas in color.c, and the windows in geometry.c. */
#include "frame/map.h"

#include "frame/color.h"
#include "frame/geometry.h"

#include <string.h>

/* Shaders address the staged copy with 32 bits. */
#define LARGEST_STAGED_SIZE INT32_MAX

static void begin(const opn_placed_frame *placed, bool is_output, opn_pixel_map *map)
{
    const ortpin_frame *frame = placed->frame;
    memset(map, 0, sizeof *map);
    map->is_output = is_output;
    map->tensor = placed->tensor;
    map->plane_count = frame->channel_count + 1;
    for (int32_t index = 0; index < map->plane_count; index++) {
        const ortpin_view *view = opn_frame_view(frame, index);
        opn_plane *plane = &map->planes[index];
        plane->component = -1;
        if (!opn_view_is_used(view))
            continue;
        plane->type = view->type;
        plane->grid = opn_plane_get_grid(frame, index);
        plane->shift = view->type == ORTPIN_TYPE_UINT16 ? frame->bit_shift : 0;
        if (!opn_frame_is_texture(frame))
            continue;
        plane->component = frame->matrix ? index : view->component;
        /* Where views of an output meet, the later one wins, as it does in memory. Alpha is the last. */
        for (int32_t earlier = 0; is_output && earlier < index; earlier++)
            if (map->planes[earlier].component == plane->component)
                map->planes[earlier] = (opn_plane){.component = -1};
    }
}

/* A single plane that is resized, such as a mask, would be mostly padding in pixels of four bytes. */
static bool is_worth_packing(const opn_pixel_map *map)
{
    int32_t used = 0;
    for (int32_t index = 0; index < map->plane_count; index++)
        used += map->planes[index].type != ORTPIN_TYPE_UNDEFINED;
    return used > 1 || !(map->resamplers[0].taps[OPN_X] || map->resamplers[0].taps[OPN_Y]);
}

static uint32_t get_pitch(const opn_pixel_map *map, const opn_plane *plane)
{
    return (plane->step * (uint32_t)map->window_sizes[plane->grid][OPN_X] + 3) / 4 * 4;
}

static void lay_out_staged_copy(const ortpin_frame *frame, opn_pixel_map *map)
{
    opn_packing packing;
    if (opn_frame_is_on_device(frame) || frame->channel_count > 4)
        return;
    map->is_packed = opn_frame_get_packing(frame, &packing) && is_worth_packing(map) &&
                     (packing.alpha >= 0 || !opn_view_is_used(&frame->alpha));
    uint64_t size = 0;
    for (int32_t index = 0; index < map->plane_count; index++) {
        opn_plane *plane = &map->planes[index];
        if (!plane->type)
            continue;
        if (map->is_packed)
            plane->component = index < frame->channel_count ? packing.components[index] : packing.alpha;
        plane->offset = (uint32_t)(map->is_packed ? (uint64_t)plane->component : size);
        plane->step = map->is_packed ? 4 : (uint32_t)opn_sample_size(plane->type);
        plane->pitch = get_pitch(map, plane);
        size = (map->is_packed ? 0 : size) + (uint64_t)plane->pitch * (uint64_t)map->window_sizes[plane->grid][OPN_Y];
    }
    map->staged_size = size <= LARGEST_STAGED_SIZE ? (uint32_t)size : 0;
}

void opn_map_stage_one_plane(opn_pixel_map *map)
{
    map->is_packed = false;
    map->has_one_plane = true;
    for (opn_plane *plane = map->planes; plane < map->planes + map->plane_count; plane++) {
        plane->offset = 0;
        plane->step = 1;
        plane->pitch = get_pitch(map, plane);
    }
    map->staged_size = map->planes[0].pitch * (uint32_t)map->window_sizes[OPN_GRID_FULL][OPN_Y];
}

void opn_map_input(const opn_placed_frame *input, opn_pixel_map *map)
{
    begin(input, false, map);
    opn_map_add_input_formulas(map, input);
    opn_map_measure(map, input, NULL);
    lay_out_staged_copy(input->frame, map);
}

void opn_map_output(const opn_placed_frame *output, const opn_placed_frame *source, opn_pixel_map *map)
{
    begin(output, true, map);
    opn_map_add_output_formulas(map, output, source ? source->frame : NULL);
    opn_map_measure(map, output, source);
    lay_out_staged_copy(output->frame, map);
}
