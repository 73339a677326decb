/* Runs pixel maps on the CPU, and moves a frame's samples to and from the staged copy. Large jobs use the pool's
 * threads. An input's tensor or staged copy is written in order and never read, so it may be write-combined memory. */
#ifndef ORTPIN_SRC_FRAME_CONVERT_H
#define ORTPIN_SRC_FRAME_CONVERT_H

#include "frame/map.h"
#include "frame/pool.h"

/* One image's part in one run. */
typedef struct opn_conversion {
    const opn_pixel_map *map;
    const opn_geometry *geometry;
    const ortpin_frame *frame;
    void *data; /* the image in the tensor, or its staged copy */

    /* For an output. */
    const ortpin_frame *source; /* the frame that alpha and chroma come from, or NULL */
    /* The frame's pixels to write. A subsampled sample is written with the first of its pixels. */
    opn_rectangle kept;
    bool only_alpha; /* opn_convert writes nothing else, and does not read `data` */
} opn_conversion;

/* The filter tables and row buffers for one map, so that running it allocates nothing. It serves one conversion at a
 * time. `thread_count` is the most threads that will share one. */
typedef struct opn_converter opn_converter;

ortpin_status opn_converter_create(const opn_pixel_map *map, int thread_count, opn_converter **converter,
                                   ortpin_error *error);
void opn_converter_destroy(opn_converter *converter);

/* Fills an input's tensor from its frame, or an output's frame from its tensor. */
void opn_convert(opn_pool *pool, opn_converter *converter, const opn_conversion *conversion);

/* Converts a whole frame with a map and a converter of its own. The pool has `thread_count - 1` threads at most. */
ortpin_status opn_convert_once(opn_pool *pool, int thread_count, const opn_placed_frame *placed, bool is_output,
                               void *tensor, ortpin_error *error);

/* The bytes that converting a window of that size moves, for opn_pool_grow. */
size_t opn_estimate_work(const opn_image *tensor, int32_t width, int32_t height);

/* Copies an input's windows to the staged copy, or an output's kept samples from it. */
void opn_stage(opn_pool *pool, const opn_conversion *conversion);

/* The frame's own memory, if that already is what the tensor or the staged copy would be. Otherwise NULL. */
void *opn_find_own_tensor(const opn_conversion *conversion);
void *opn_find_own_staged_copy(const opn_conversion *conversion);

/* `is_for_device` says that a GPU reads the copy next, which is faster if the CPU's caches do not hold it. */
void opn_copy(opn_pool *pool, void *target, const void *source, size_t size, bool is_for_device);

/* Copies the frame's samples to `memory`, which has opn_frame_size() bytes, and makes the frame describe the copy. */
size_t opn_frame_size(const ortpin_frame *frame);
void opn_frame_move(opn_pool *pool, ortpin_frame *frame, void *memory);

#endif
