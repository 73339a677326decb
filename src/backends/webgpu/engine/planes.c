/* Each plane is a matrix of floats while it is converted. */
#include "backends/webgpu/engine/planes.h"

enum { WORD_BYTES = 4, SLICE_HAS_INPUTS_FROM = 10 };

/* Chroma is only ever enlarged or reduced by a small factor, and the CPU is faster at the rest: it resizes a frame
 * before the upload, so that only the model's few values cross the bus. */
static bool can_resample(const opn_pixel_map *map, const opn_resampler *resampler)
{
    const bool has_taps = resampler->taps[OPN_X] || resampler->taps[OPN_Y];
    const bool is_chroma = resampler->from_grid == OPN_GRID_CHROMA || resampler->to_grid == OPN_GRID_CHROMA;
    return resampler->origin != OPN_FROM_SOURCE && !resampler->has_border &&
           (!has_taps || (is_chroma && map->has_fixed_geometry));
}

bool opn_planes_can_translate(const opn_pixel_map *map)
{
    const ortpin_type type = map->planes[0].type;
    /* A trial compares its routes' outputs byte by byte, which would not suit 16-bit samples. */
    bool can = type == ORTPIN_TYPE_UINT8 || (type == ORTPIN_TYPE_UINT16 && !map->is_output);
    for (int32_t index = 0; index < map->resampler_count; index++)
        can &= can_resample(map, &map->resamplers[index]);
    for (int32_t index = 0; index < map->plane_count; index++) {
        const opn_plane *plane = &map->planes[index];
        /* An output's plane is a sum over all channels, in which a weight of zero would not keep NaN out. */
        can &= !plane->type ||
               (plane->type == type && (!map->is_output || map->formulas[index].term_count == map->tensor.depth));
    }
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a map has at least the plane of its alpha */
    return can && !(map->is_output && map->planes[map->plane_count - 1].type);
}

static int32_t count_samples_in_word(const opn_pixel_map *map) { return WORD_BYTES / (int32_t)map->planes[0].step; }

static void then_slice(opn_chain *self, int64_t start, int64_t end)
{
    opn_chain_add(self, "Slice");
    if (self->graph->opset >= SLICE_HAS_INPUTS_FROM) {
        opn_chain_set_constant(self, ORTPIN_TYPE_INT64, &(int64_t){1}, 1, &start);
        opn_chain_set_constant(self, ORTPIN_TYPE_INT64, &(int64_t){1}, 1, &end);
    } else {
        opn_chain_set_attribute(self, "starts", ORT_OP_ATTR_INTS, start);
        opn_chain_set_attribute(self, "ends", ORT_OP_ATTR_INTS, end);
    }
}

/* All the samples of the staged copy, as one list of floats. */
static opn_label add_samples(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_pixel_map *map = &conversion->port->map;
    const int64_t words = map->staged_size / WORD_BYTES, in_word = count_samples_in_word(map);
    const int bits = 8 * (int)map->planes[0].step;
    uint32_t shifts_to_top[WORD_BYTES] = {0};
    for (int sample = 0; sample < in_word; sample++)
        shifts_to_top[sample] = 1U << (32 - bits - bits * sample);
    opn_chain nodes = opn_chain_begin(graph, conversion, "samples", 0, conversion->pixels);
    opn_chain_add(&nodes, "Mul");
    opn_chain_set_constant(&nodes, ORTPIN_TYPE_UINT32, &in_word, 1, shifts_to_top);
    opn_chain_apply_word(&nodes, "Div", shifts_to_top[0]);
    opn_chain_cast(&nodes, ORTPIN_TYPE_FLOAT32);
    opn_chain_reshape(&nodes, &(int64_t){words * in_word}, 1);
    return opn_chain_end(&nodes);
}

/* Adds the nodes that give one operand's part in each of the tensor's channels. */
static void add_operand(opn_chain *self, int16_t index)
{
    const opn_pixel_map *map = &self->conversion->port->map;
    const opn_operand *operand = &map->operands[index];
    const opn_plane *plane = &map->planes[operand->index];
    const int64_t rows = map->window_sizes[plane->grid][OPN_Y], columns = plane->pitch / plane->step;
    const opn_form image = opn_chain_get_image_form(self->conversion->port);
    float weights[WORD_BYTES] = {0};
    for (int32_t channel = 0; channel < map->formula_count; channel++)
        for (int32_t term = 0; term < map->formulas[channel].term_count; term++)
            if (map->formulas[channel].operands[term] == index)
                weights[channel] = map->formulas[channel].weights[term];
    then_slice(self, plane->offset / plane->step, plane->offset / plane->step + rows * columns);
    opn_chain_reshape(self, (const int64_t[]){rows, columns}, 2);
    opn_chain_resample(self, operand->resampler, OPN_Y, (int32_t)rows);
    opn_chain_resample(self, operand->resampler, OPN_X, (int32_t)columns);
    opn_chain_reshape(self, image.shape, image.rank);
    opn_chain_apply_floats(self, "Mul", weights, map->formula_count);
}

opn_chain opn_planes_begin_unpacking(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_label samples = add_samples(graph, conversion);
    opn_chain nodes = opn_chain_begin(graph, conversion, "unpack", 0, samples.text);
    add_operand(&nodes, 0);
    for (int32_t operand = 1; operand < conversion->port->map.operand_count; operand++) {
        opn_chain part = opn_chain_begin(graph, conversion, "unpack", operand, samples.text);
        add_operand(&part, (int16_t)operand);
        opn_chain_combine(&nodes, "Add", opn_chain_end(&part));
    }
    return nodes;
}

/* The tensor as floats, within the limits of the map's operands. */
static opn_label add_values(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_pixel_map *map = &conversion->port->map;
    float lows[WORD_BYTES] = {0}, highs[WORD_BYTES] = {0};
    for (const opn_operand *operand = map->operands; operand < map->operands + map->operand_count; operand++) {
        if (map->resamplers[operand->resampler].origin != OPN_FROM_TENSOR)
            continue;
        lows[operand->index] = operand->low;
        highs[operand->index] = operand->high;
    }
    opn_chain nodes = opn_chain_begin(graph, conversion, "values", 0, conversion->values);
    if (map->tensor.type != ORTPIN_TYPE_FLOAT32)
        opn_chain_cast(&nodes, ORTPIN_TYPE_FLOAT32);
    opn_chain_clamp(&nodes, lows, highs, map->tensor.depth);
    return opn_chain_end(&nodes);
}

/* Adds the nodes that give a plane's samples, with the padding of its rows, as a list of floats. Filters are linear,
 * so it sums the channels first, and resamples only the sum. */
static void add_plane(opn_chain *self, int32_t index)
{
    const opn_plan_port *port = self->conversion->port;
    const opn_pixel_map *map = &port->map;
    const opn_formula *formula = &map->formulas[index];
    const int32_t *window = map->window_sizes[map->planes[index].grid], pitch = (int32_t)map->planes[index].pitch;
    const int32_t resampler = map->operands[formula->operands[0]].resampler;
    float weights[WORD_BYTES] = {0};
    for (int32_t term = 0; term < formula->term_count; term++)
        weights[map->operands[formula->operands[term]].index] = formula->weights[term];
    opn_chain_apply_floats(self, "Mul", weights, map->tensor.depth);
    if (map->tensor.depth > 1)
        opn_chain_sum_channels(self);
    opn_chain_reshape(self, (const int64_t[]){port->height, port->width}, 2);
    opn_chain_resample(self, resampler, OPN_Y, port->height);
    opn_chain_resample(self, resampler, OPN_X, port->width);
    if (pitch != window[OPN_X])
        opn_chain_take(self, OPN_X, 0, window[OPN_X] - 1, pitch);
    opn_chain_round(self, &formula->offset, formula->low, &formula->high, 1);
    opn_chain_reshape(self, (const int64_t[]){(int64_t)window[OPN_Y] * pitch / WORD_BYTES, WORD_BYTES}, 2);
}

/* The provider sums in float32, which does not hold four bytes exactly. So each half of a word has a sum of its own. */
static void then_join_half(opn_chain *self, const float factors[WORD_BYTES])
{
    opn_chain_add(self, "Mul");
    opn_chain_set_constant(self, ORTPIN_TYPE_FLOAT32, &(int64_t){WORD_BYTES}, 1, factors);
    opn_chain_sum(self, 1, true);
    opn_chain_cast(self, ORTPIN_TYPE_UINT32);
}

void opn_planes_add_packing(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_pixel_map *map = &conversion->port->map;
    const opn_label values = add_values(graph, conversion);
    opn_chain all = opn_chain_begin(graph, conversion, "plane", 0, values.text);
    add_plane(&all, 0);
    for (int32_t index = 1; !map->has_one_plane && index < map->plane_count; index++) {
        if (!map->planes[index].type)
            continue;
        opn_chain plane = opn_chain_begin(graph, conversion, "plane", index, values.text);
        add_plane(&plane, index);
        opn_chain_combine(&all, "Concat", opn_chain_end(&plane));
        opn_chain_set_attribute(&all, "axis", ORT_OP_ATTR_INT, 0);
    }
    const opn_label samples = opn_chain_end(&all);
    opn_chain low = opn_chain_begin(graph, conversion, "half", 0, samples.text);
    opn_chain high = opn_chain_begin(graph, conversion, "half", 1, samples.text);
    then_join_half(&low, (const float[]){1, 1 << 8, 0, 0});
    then_join_half(&high, (const float[]){0, 0, 1, 1 << 8});
    opn_chain_apply_word(&high, "Mul", 1 << 16);
    opn_chain_combine(&low, "Add", opn_chain_end(&high));
    opn_chain_end_as(&low, conversion->pixels);
}
