/* Translates pixel maps into graph nodes. The provider has few kernels for bytes, so the staged copy travels as uint32
 * words. */
#ifndef ORTPIN_SRC_BACKENDS_WEBGPU_ENGINE_PIXELS_H
#define ORTPIN_SRC_BACKENDS_WEBGPU_ENGINE_PIXELS_H

#include "backends/webgpu/engine/chain.h"

/* Whether the nodes can run a port's map, apart from an output's alpha that comes from the source. */
bool opn_pixels_can_translate(const opn_plan_port *port);

/* Whether the map is of an output of packed pixels whose channels are all the same. */
bool opn_pixels_are_grey(const opn_pixel_map *map);

/* For an output whose map has `copies_alpha`: whether the nodes can take that alpha from the source. */
bool opn_pixels_can_copy_alpha(const opn_plan_port *output, const opn_plan_port *source);

/* The uint32 tensor that the nodes take or give. */
opn_form opn_pixels_get_form(const opn_pixel_nodes *conversion);

void opn_pixels_add_unpacking(opn_graph *graph, const opn_pixel_nodes *conversion);
void opn_pixels_add_packing(opn_graph *graph, const opn_pixel_nodes *conversion);

#endif
