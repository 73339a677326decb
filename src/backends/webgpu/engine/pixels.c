#include "backends/webgpu/engine/pixels.h"

#include "backends/webgpu/engine/planes.h"

#include <math.h>

enum { BYTES = 4, TOP_BYTE = 1 << 24 };

static uint32_t get_byte_value(int byte) { return (uint32_t)1 << 8 * byte; }

/* Multiplying a word by this moves the byte to the top. Dividing by TOP_BYTE then leaves only that byte. */
static uint32_t get_shift_to_top(int byte) { return get_byte_value(BYTES - 1 - byte); }

/* Whether each target reads the one sample at its own position. */
static bool is_one_to_one(const opn_pixel_map *map, const opn_operand *operand)
{
    const opn_resampler *resampler = &map->resamplers[operand->resampler];
    for (int axis = 0; axis < OPN_AXES; axis++)
        if (resampler->taps[axis] || resampler->from_size[axis] != resampler->to_size[axis])
            return false;
    return !resampler->has_border && !isfinite(operand->low);
}

static const opn_operand *get_operand(const opn_pixel_map *map, const opn_formula *formula, int32_t term)
{
    return &map->operands[formula->operands[term]];
}

static int32_t count_channel_formulas(const opn_pixel_map *map) { return map->formula_count - map->is_output; }

/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): an output's map has at least the formula of its alpha */
static const opn_formula *get_alpha(const opn_pixel_map *map) { return &map->formulas[map->formula_count - 1]; }

bool opn_pixels_can_translate(const opn_plan_port *port)
{
    const opn_pixel_map *map = &port->map;
    if (!opn_type_is_float(port->form.type) || port->image_count > 1 || map->divides || map->colors_read_source)
        return false;
    if (!map->is_packed)
        return opn_planes_can_translate(map);
    for (const opn_formula *formula = map->formulas; formula < map->formulas + count_channel_formulas(map); formula++)
        for (int32_t term = 0; term < formula->term_count; term++)
            if (!is_one_to_one(map, get_operand(map, formula, term)) || (term && map->formula_count > 1))
                return false;
    return true;
}

bool opn_pixels_can_copy_alpha(const opn_plan_port *output, const opn_plan_port *source)
{
    const opn_pixel_map *map = &output->map;
    const opn_resampler *resampler = &map->resamplers[get_operand(map, get_alpha(map), 0)->resampler];
    return source->carrier == OPN_CARRY_PIXELS && source->map.is_packed &&
           (map->has_fixed_geometry || !(resampler->taps[OPN_X] || resampler->taps[OPN_Y])) &&
           resampler->from_size[OPN_X] <= resampler->to_size[OPN_X] &&
           resampler->from_size[OPN_Y] <= resampler->to_size[OPN_Y];
}

opn_form opn_pixels_get_form(const opn_pixel_nodes *conversion)
{
    const opn_pixel_map *map = &conversion->port->map;
    const size_t words = map->staged_size / BYTES;
    return map->is_packed ? opn_chain_get_image_form(conversion->port)
                          : (opn_form){ORTPIN_TYPE_UINT32, 2, words, map->staged_size, {(int64_t)words, 1}};
}

/* The numbers of a map's channel formulas, side by side, so that one node serves all channels. */
typedef struct formula_table {
    int32_t count, term_count;
    float offsets[BYTES], lows[BYTES], highs[BYTES];
    /* For packed pixels: one for each formula, or for each term of the only formula. */
    float weights[BYTES];
    int32_t operand_indices[BYTES];
    bool has_offset;
} formula_table;

bool opn_pixels_are_grey(const opn_pixel_map *map)
{
    const opn_formula *first = map->formulas;
    bool are_equal = map->is_output && map->is_packed && map->tensor.depth == 1;
    for (const opn_formula *other = first; other < first + count_channel_formulas(map); other++)
        are_equal &=
            other->weights[0] == first->weights[0] && other->offset == first->offset && other->high == first->high;
    return are_equal;
}

static formula_table tabulate(const opn_pixel_map *map)
{
    formula_table table = {count_channel_formulas(map)};
    for (int32_t index = 0; index < table.count; index++) {
        const opn_formula *formula = &map->formulas[index];
        table.offsets[index] = formula->offset;
        table.lows[index] = formula->low;
        table.highs[index] = formula->high;
        table.has_offset |= formula->offset != 0;
        for (int32_t term = 0; map->is_packed && term < formula->term_count; term++) {
            table.weights[index + term] = formula->weights[term];
            table.operand_indices[index + term] = get_operand(map, formula, term)->index;
        }
        table.term_count += opn_most(formula->term_count, 1);
    }
    return table;
}

static opn_chain begin_unpacking(opn_graph *graph, const opn_pixel_nodes *conversion, const formula_table *table)
{
    uint32_t shifts[BYTES] = {0};
    for (int32_t term = 0; term < table->term_count; term++)
        shifts[term] = get_shift_to_top(conversion->port->map.planes[table->operand_indices[term]].component);
    opn_chain nodes = opn_chain_begin(graph, conversion, "unpack", 0, conversion->pixels);
    opn_chain_apply_channels(&nodes, "Mul", ORTPIN_TYPE_UINT32, shifts, table->term_count);
    opn_chain_apply_word(&nodes, "Div", TOP_BYTE);
    opn_chain_cast(&nodes, ORTPIN_TYPE_FLOAT32);
    opn_chain_apply_floats(&nodes, "Mul", table->weights, table->term_count);
    if (table->term_count > table->count)
        opn_chain_sum_channels(&nodes);
    return nodes;
}

void opn_pixels_add_unpacking(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_plan_port *port = conversion->port;
    const formula_table table = tabulate(&port->map);
    opn_chain nodes = port->map.is_packed ? begin_unpacking(graph, conversion, &table)
                                          : opn_planes_begin_unpacking(graph, conversion);
    if (table.has_offset)
        opn_chain_apply_floats(&nodes, "Add", table.offsets, table.count);
    opn_chain_clamp(&nodes, table.lows, table.highs, table.count);
    if (port->form.type != ORTPIN_TYPE_FLOAT32)
        opn_chain_cast(&nodes, port->form.type);
    if (port->form.rank != opn_chain_get_image_form(port).rank)
        opn_chain_reshape(&nodes, port->form.shape, port->form.rank);
    opn_chain_end_as(&nodes, conversion->values);
}

/* The samples of the frame's channels, as floats. Those of packed pixels all have 0 as their lower limit. */
static opn_label add_samples(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const formula_table table = tabulate(&conversion->port->map);
    opn_chain nodes = opn_chain_begin(graph, conversion, "samples", 0, conversion->values);
    if (conversion->port->form.type != ORTPIN_TYPE_FLOAT32)
        opn_chain_cast(&nodes, ORTPIN_TYPE_FLOAT32);
    opn_chain_apply_floats(&nodes, "Mul", table.weights, table.count);
    opn_chain_round(&nodes, table.offsets, 0, table.highs, table.count);
    return opn_chain_end(&nodes);
}

static bool has_channel_in_byte(const opn_pixel_map *map, int byte)
{
    for (int32_t index = 0; index < count_channel_formulas(map); index++)
        if (map->planes[index].component == byte)
            return true;
    return false;
}

/* The provider sums in float32, which holds three neighbouring bytes exactly, but not four. */
static void then_join_bytes(opn_chain *self, int first, int last)
{
    const opn_pixel_map *map = &self->conversion->port->map;
    const int32_t count = count_channel_formulas(map);
    float factors[BYTES] = {0};
    for (int32_t index = 0; index < count; index++) {
        const int byte = map->planes[index].component;
        if (byte >= first && byte <= last)
            factors[index] = (float)get_byte_value(byte - first);
    }
    opn_chain_apply_floats(self, "Mul", factors, count);
    opn_chain_sum_channels(self);
    opn_chain_cast(self, ORTPIN_TYPE_UINT32);
    if (first)
        opn_chain_apply_word(self, "Mul", get_byte_value(first));
}

/* Words that hold only the source's alpha, in that byte, and have the shape of the output's words. An alpha that is
 * merely copied or repeated stays an integer, and is moved to its byte while it is still small. */
static opn_label add_alpha(opn_graph *graph, const opn_pixel_nodes *conversion, int byte)
{
    const opn_pixel_map *map = &conversion->port->map, *source = &conversion->source->port->map;
    const opn_formula *alpha = get_alpha(map);
    const int32_t index = get_operand(map, alpha, 0)->resampler, *size = map->resamplers[index].from_size;
    const int32_t *taps = map->resamplers[index].taps, from_byte = source->planes[source->plane_count - 1].component;
    const bool is_copy = taps[OPN_X] <= 1 && taps[OPN_Y] <= 1 && alpha->weights[0] == 1 && alpha->offset == 0 &&
                         alpha->high == UINT8_MAX;
    const opn_form form = opn_pixels_get_form(conversion);
    opn_chain nodes = opn_chain_begin(graph, conversion, "alpha", 0, conversion->source->pixels);
    if (from_byte != BYTES - 1)
        opn_chain_apply_word(&nodes, "Mul", get_shift_to_top(from_byte));
    opn_chain_apply_word(&nodes, "Div", TOP_BYTE);
    if (is_copy)
        opn_chain_apply_word(&nodes, "Mul", get_byte_value(byte));
    else
        opn_chain_cast(&nodes, ORTPIN_TYPE_FLOAT32);
    opn_chain_reshape(&nodes, (const int64_t[]){size[OPN_Y], size[OPN_X]}, 2);
    opn_chain_resample(&nodes, index, OPN_X, size[OPN_X]);
    opn_chain_resample(&nodes, index, OPN_Y, size[OPN_Y]);
    opn_chain_reshape(&nodes, form.shape, form.rank);
    if (!is_copy) {
        opn_chain_apply_floats(&nodes, "Mul", alpha->weights, 1);
        opn_chain_round(&nodes, &alpha->offset, alpha->low, &alpha->high, 1);
        opn_chain_cast(&nodes, ORTPIN_TYPE_UINT32);
        opn_chain_apply_word(&nodes, "Mul", get_byte_value(byte));
    }
    return opn_chain_end(&nodes);
}

void opn_pixels_add_packing(opn_graph *graph, const opn_pixel_nodes *conversion)
{
    const opn_pixel_map *map = &conversion->port->map;
    if (!map->is_packed) {
        opn_planes_add_packing(graph, conversion);
        return;
    }
    const opn_label samples = add_samples(graph, conversion);
    opn_chain nodes = opn_chain_begin(graph, conversion, "pack", 0, samples.text);
    const bool fills_top = has_channel_in_byte(map, BYTES - 1);
    const int first = fills_top && !has_channel_in_byte(map, 0) ? 1 : 0;
    then_join_bytes(&nodes, first, first + 2);
    if (fills_top && !first) {
        opn_chain top = opn_chain_begin(graph, conversion, "top", 0, samples.text);
        then_join_bytes(&top, BYTES - 1, BYTES - 1);
        opn_chain_combine(&nodes, "Add", opn_chain_end(&top));
    }
    const int alpha_byte = map->planes[map->plane_count - 1].component;
    const opn_formula *alpha = get_alpha(map);
    if (conversion->source)
        opn_chain_combine(&nodes, "Add", add_alpha(graph, conversion, alpha_byte));
    else if (alpha_byte >= 0 && !alpha->term_count)
        opn_chain_apply_word(&nodes, "Add",
                             (uint32_t)floorf(fminf(fmaxf(alpha->offset, alpha->low), alpha->high) + 0.5F) *
                                 get_byte_value(alpha_byte));
    opn_chain_end_as(&nodes, conversion->pixels);
}
