/* The pixel map says how a frame becomes a tensor, or how a tensor becomes a frame. All formats, colour matrices,
 * filters and limits are worked out here, once. An engine only translates the map, and the CPU runs it as it is.
 *
 * A map computes *targets* from *operands*:
 *
 *              targets                   operands
 *     input    the tensor's channels     the frame's planes
 *     output   the frame's planes        the tensor's channels, and the planes of the *source* frame, which is the
 *                                        first input frame. Alpha and chroma bypass the model that way.
 *
 * At each of a target's pixels (x, y), in float32:
 *
 *     operand i = the sum over the taps (u, v) of weight_x[x][u] * weight_y[y][v]
 *                     * clamp(sample(first_x[x] + u, first_y[y] + v), operand.low, operand.high),
 *                 or operand.border if x or y is outside its axis's `inside` range
 *     value     = formula.offset + the sum over the terms of term.weight * operand[term.operand]
 *     value     = clamp(value, formula.low, formula.high)
 *     result    = the value for a float type; floor(value + 0.5) for an integer type, with 0 for NaN
 *
 * A sample is the number in memory, with no scaling or shifting. An integer result is stored shifted left by its
 * plane's `shift`. Infinite limits mean that nothing is clamped, and finite ones turn NaN into the lower one.
 * Premultiplied alpha adds the two steps that are described at `opacity`.
 *
 * All coordinates are relative to *windows*. A tensor's window is the whole tensor. A frame's window is the part of it
 * that one run reads or writes: the tile with some margin, or the whole frame when that is resized. The map has the
 * sizes of the windows, which are the same in every run of a plan. Their positions and the filters' taps may change
 * from run to run, and are in opn_geometry. */
#ifndef ORTPIN_SRC_FRAME_MAP_H
#define ORTPIN_SRC_FRAME_MAP_H

#include "frame/frame.h"

enum { OPN_X, OPN_Y, OPN_AXES };

/* Where a frame lies in a tensor, and how it is resized to get there. */
typedef struct opn_frame_placement {
    /* The rectangle that the whole frame occupies, in the tensor's pixels. A tile has the frame's own size at a
     * negative offset. An output reads only the tensor's pixels whose centres lie inside the rectangle. */
    double x, y, width, height;
    ortpin_filter filter;
    bool no_antialias;
    /* What a target's pixel gets if it lies outside the image that is read: the nearest edge, or with `has_pad` the
     * grey `pad`, from 0 for black to 1 for white. */
    bool has_pad;
    float pad;
    /* The frame takes several runs, in which `x` and `y` differ. Without it, an output's `kept` is the whole frame. */
    bool is_tiled;
} opn_frame_placement;

/* A frame has up to two grids of samples: one for each pixel, and one for subsampled chroma. */
typedef enum opn_grid { OPN_GRID_FULL, OPN_GRID_CHROMA, OPN_GRIDS } opn_grid;

/* Where an operand's samples are. */
typedef enum opn_origin { OPN_FROM_FRAME, OPN_FROM_TENSOR, OPN_FROM_SOURCE } opn_origin;

enum {
    OPN_MAX_PLANES = ORTPIN_MAX_CHANNELS + 1,
    OPN_MAX_OPERANDS = OPN_MAX_PLANES,
    OPN_MAX_TERMS = 4,
    OPN_MAX_RESAMPLERS = 6 /* from the tensor and the source's two grids, to the frame's two grids */
};

/* One of a frame's channels, or its Y, U or V, or its alpha. */
typedef struct opn_plane {
    ortpin_type type; /* ORTPIN_TYPE_UNDEFINED if the plane is absent, or if an output leaves it alone */
    opn_grid grid;
    int32_t shift;
    /* For a texture: its red, green, blue or alpha as 0 to 3; or in a YUV texture Y, U or V as 0 to 2. For packed
     * staging: the byte of the pixel. Otherwise -1. No two planes of an output have the same component. */
    int32_t component;
    /* In the staged copy, sample (x, y) of the window is at `offset + y * pitch + x * step` bytes. */
    uint32_t offset, step, pitch;
} opn_plane;

/* Brings samples from one grid to another. Each pair is indexed by OPN_X and OPN_Y. */
typedef struct opn_resampler {
    opn_origin origin;
    opn_grid from_grid;          /* OPN_GRID_FULL for the tensor */
    opn_grid to_grid;            /* likewise */
    int32_t from_size[OPN_AXES]; /* the window that is read. For OPN_FROM_SOURCE it is that of the source's own map. */
    int32_t to_size[OPN_AXES];
    /* The taps of each target along the axis. Zero means that the axis needs no table: target i reads sample
     * i + `skip`, with a weight of 1. */
    int32_t taps[OPN_AXES];
    int32_t skip[OPN_AXES];
    bool has_border; /* some targets may be outside the `inside` ranges */
} opn_resampler;

typedef struct opn_operand {
    int16_t resampler; /* whose `origin` says what `index` counts */
    int16_t index;     /* a plane of the frame or of the source's map, or a channel of the tensor */
    float low, high;
    float border;
} opn_operand;

typedef struct opn_formula {
    int32_t term_count; /* zero for a constant */
    int16_t operands[OPN_MAX_TERMS];
    float weights[OPN_MAX_TERMS];
    float offset;
    float low, high;
} opn_formula;

/* One axis of a resampler in one run. Only `inside` is for engines to read. opn_map_get_taps reads the rest. */
typedef struct opn_axis {
    int32_t inside_first, inside_end; /* targets outside this range get the operand's border */
    /* Target i of the window is number `to_origin + i` of the resized image, and lies at
     * `start + (to_origin + i + 0.5) * step` in the whole image that is read, where sample j covers j to j + 1. */
    double start, step;
    int32_t to_origin;
    int32_t from_origin;          /* the first sample of the window that is read */
    int32_t from_first, from_end; /* the samples that may be read */
    int32_t to_first, to_end;     /* a target outside this range of the window repeats the nearest one inside */
    ortpin_filter filter;
    int32_t is_antialiased;
} opn_axis;

/* What may differ between the runs of a plan. It has no padding, so memcmp tells whether the taps have changed. */
typedef struct opn_geometry {
    /* The frame's windows, in the samples of each grid. They may reach outside the frame on any side. A staged input
     * repeats its edge there. An engine that reads a texture must do the same, by clamping coordinates. */
    opn_rectangle windows[OPN_GRIDS];
    opn_axis axes[OPN_MAX_RESAMPLERS][OPN_AXES];
} opn_geometry;

/* A map holds no pointers, and its unused bytes are zero, so memcmp tells whether two are equal. It describes one
 * image. The images of a batch lie one after another, both in the tensor and in the staged copy. */
typedef struct opn_pixel_map {
    bool is_output;
    opn_image tensor;

    /* The frame's channels, or its Y, U and V, and last its alpha. */
    int32_t plane_count;
    opn_plane planes[OPN_MAX_PLANES];
    int32_t window_sizes[OPN_GRIDS][OPN_AXES]; /* zero for a grid that no plane has */

    /* The staged copy is the raw samples of the windows, as they cross the bus. It has one of two layouts. With
     * `is_packed`, each pixel has four bytes and rows have no padding; bytes that are no plane's are unspecified.
     * Otherwise the planes follow one another, and each row begins at a multiple of 4 bytes. The size is a multiple of
     * 4, or zero if the frame cannot be staged: it is a texture, has more than four channels, or is too large. */
    bool is_packed;
    bool has_one_plane; /* the planes all share the first one's bytes: see opn_map_stage_one_plane */
    uint32_t staged_size;

    int32_t resampler_count;
    opn_resampler resamplers[OPN_MAX_RESAMPLERS];
    int32_t operand_count;
    opn_operand operands[OPN_MAX_OPERANDS];

    /* One for each of an input's tensor channels, or for each of an output's planes. An unused plane's is zero. */
    int32_t formula_count;
    opn_formula formulas[OPN_MAX_PLANES];

    /* For premultiplied alpha, `opacity` gives a value from 0 to 1 at the pixels of each grid of targets. Two steps
     * use it, in every formula but that of an output's alpha:
     * - With `divides`, each operand that is not from the tensor is divided by it, or is 0 where the opacity is 0.
     * - With `multiplies`, the value is multiplied by it after it is clamped, and before it is rounded. */
    bool divides, multiplies;
    opn_formula opacity[OPN_GRIDS];

    /* Whether an output's alpha has an operand from the source, and whether any other plane has. */
    bool copies_alpha, colors_read_source;

    /* Whether `geometry` is that of every run, so that an engine may build the taps into its graph. That is so if the
     * frame is not tiled and the map has taps or a border. Otherwise `geometry` is zero. */
    bool has_fixed_geometry;
    opn_geometry geometry;
} opn_pixel_map;

static inline bool opn_map_reads_source(const opn_pixel_map *map)
{
    return map->copies_alpha || map->colors_read_source;
}

/* A frame, and its place in a tensor. */
typedef struct opn_placed_frame {
    const ortpin_frame *frame; /* as opn_frame_read gives it */
    opn_image tensor;
    opn_frame_placement placement;
    /* For an input, the pixels that its window needs around each tile: see opn_map_get_source_margin. */
    int32_t margin;
} opn_placed_frame;

void opn_map_input(const opn_placed_frame *input, opn_pixel_map *map);

/* `source` is the first input frame, or NULL. */
void opn_map_output(const opn_placed_frame *output, const opn_placed_frame *source, opn_pixel_map *map);

/* For a packed output whose channels all have one formula: makes the staged copy a single plane of bytes, which every
 * plane of the frame gets. That includes an alpha, which must then be written by other means. */
void opn_map_stage_one_plane(opn_pixel_map *map);

/* The margin that the source needs, so that its window holds all that the output's alpha and chroma read of it. */
int32_t opn_map_get_source_margin(const opn_placed_frame *output, const opn_placed_frame *source);

/* The geometry of one run. The frames are those of the map, but for their size and position if they are tiled. */
void opn_map_place(const opn_pixel_map *map, const opn_placed_frame *frame, const opn_placed_frame *source,
                   opn_geometry *geometry);

/* Fills the tables of an axis that has taps: `first[to_size]` and `weights[to_size][taps]`. Each target's weights add
 * up to 1, and are padded with zeros. `first[i] + taps` never exceeds the window that is read. The tables are only
 * written, so they may be write-combined memory. */
void opn_map_get_taps(const opn_pixel_map *map, const opn_geometry *geometry, int32_t resampler, int axis,
                      int32_t *first, float *weights);

#endif
