/* Seeded random layouts of rank 3 and 4: permuted, flipped, and cropped at odd offsets. */
#include "harness/dense_copy.h"
#include "harness/random.h"
#include "harness/report.h"
#include "suites/suites.h"

#include <math.h>

enum {
    LAYOUT_COUNT = 200,
    PADDED_COUNT = 100,
    SHORTEST_AXIS = 3,
    LONGEST_ROW = 5000
};

/* The elements of the wider side alone take at least this much. */
static const double least_bytes = 256e6;

static const pv_dtype type_pairs[][2] = {
    {PV_F32, PV_F32},     {PV_U8, PV_U8},    {PV_F16, PV_F16},  {PV_F64, PV_F32}, {PV_U8, PV_F32},
    {PV_I16, PV_F32},     {PV_F16, PV_F32},  {PV_F32, PV_BF16}, {PV_F32, PV_I8},  {PV_I8, PV_F16},
    {PV_BF16, PV_E4M3FN}, {PV_CI8, PV_CF32}, {PV_CI4, PV_CF16}, {PV_I4, PV_I8},   {PV_U2, PV_F32},
    {PV_U12, PV_U16},     {PV_F32, PV_I4},   {PV_I1, PV_I8},    {PV_F16, PV_I1},  {PV_I16, PV_U10}};

static void shuffle_axes(int rank, int *axes, uint64_t *state) {
    for (int place = rank - 1; place > 0; place--) {
        const int other = (int)random_below(state, place + 1);
        const int axis = axes[place];
        axes[place] = axes[other];
        axes[other] = axis;
    }
}

/* The source's innermost extent is uniform in its logarithm; the others share the rest. */
static void draw_extents(job_spec *spec, int rank, const int *order, double count,
                         uint64_t *state) {
    const double longest = fmin(LONGEST_ROW, count / pow(SHORTEST_AXIS, rank - 1));
    for (int place = rank - 1; place >= 0; place--) {
        const double draw = random_unit(state);
        const double extent = place == rank - 1 ? SHORTEST_AXIS * pow(longest / SHORTEST_AXIS, draw)
                              : place > 0       ? pow(count, (0.4 + 1.2 * draw) / (place + 1))
                                                : ceil(count);
        spec->extent[order[place]] = max_i64((int64_t)extent, SHORTEST_AXIS);
        count /= (double)spec->extent[order[place]];
    }
}

/* Places the array in a larger dense one, whose axes are in `order`. Half of the axes are cropped,
 * from an odd index, and a quarter are flipped. With `pads_rows` the fastest is always cropped. */
static void draw_layout(const job_spec *spec, array_spec *array, const int *order, bool pads_rows,
                        uint64_t *state) {
    int64_t step_bits = pv_dtype_bits(array->dtype);
    for (int place = spec_rank(spec) - 1; place >= 0; place--) {
        const int64_t extent = spec->extent[order[place]];
        const int64_t choices = min_i64(extent / 8 + 1, 8);
        const bool cropped =
            random_chance(state, 0.5) || (pads_rows && place == spec_rank(spec) - 1);
        const bool flipped = random_chance(state, 0.25);
        const int64_t before = cropped ? 2 * random_below(state, choices) + 1 : 0;
        const int64_t after = cropped ? random_below(state, choices) : 0;
        array->step_bits[order[place]] = flipped ? -step_bits : step_bits;
        array->start_bits += step_bits * (before + (flipped ? extent - 1 : 0));
        step_bits *= before + extent + after;
    }
}

/* Three sources in four are shuffled. One destination in three is too, and the others are
 * row-major: dense, or with `pads_rows` cropped. */
static job_spec draw(int item, bool pads_rows, const settings *options) {
    uint64_t state = (uint64_t)options->seed << 32 | (uint64_t)item;
    const pv_dtype *types = type_pairs[item % COUNT_OF(type_pairs)];
    job_spec spec = {
        .op = PV_OP_CONVERT, .src.dtype = types[0], .dst.dtype = types[1], .counts_sectors = true};
    snprintf(spec.name, sizeof spec.name, "layout%03d", item);
    const int rank = random_chance(&state, 0.5) ? 3 : 4;
    const int64_t wider_bits = max_i64(pv_dtype_bits(types[0]), pv_dtype_bits(types[1]));
    int order[MAX_AXES] = {0, 1, 2, 3};
    if (random_chance(&state, 0.75)) {
        shuffle_axes(rank, order, &state);
    }
    draw_extents(&spec, rank, order, 8 * least_bytes * options->size / (double)wider_bits, &state);
    draw_layout(&spec, &spec.src, order, false, &state);
    if (random_chance(&state, 1.0 / 3)) {
        shuffle_axes(rank, order, &state);
        draw_layout(&spec, &spec.dst, order, pads_rows, &state);
    } else if (pads_rows) {
        draw_layout(&spec, &spec.dst, (const int[]){0, 1, 2, 3}, true, &state);
    }
    return spec;
}

static job_spec make(int item, const settings *options) {
    return draw(item, false, options);
}

static job_spec make_padded(int item, const settings *options) {
    return options->on_gpu ? (job_spec){0} : draw(LAYOUT_COUNT + item, true, options);
}

static void summarize_padded(const result *results, int count, const settings *options) {
    const bool has_targets = options->threads == 1;
    print_worst(results, count, 10, true);
    print_spread(results, count, result_ratio, has_targets ? 0.7 : 0, has_targets ? 0.25 : 0);
}

static void summarize(const result *results, int count, const settings *options) {
    printf("the worst, as [extents] type (steps in bits)@first bit:\n");
    print_worst(results, count, 10, true);
    print_spread(results, count, result_ratio, 0, 0);
    if (options->on_gpu) {
        printf("counting the partial sectors that must also be read:\n");
        print_spread(results, count, result_forced_ratio, 0.85, options->compiled ? 0.5 : 0.4);
    }
}

const suite layouts_suite = {.name = "layouts",
                             .baseline = "a dense copy of the sectors touched",
                             .count = LAYOUT_COUNT,
                             .is_sweep = true,
                             .make = make,
                             .measure = measure_against_copy,
                             .summarize = summarize};

const suite padded_suite = {.name = "padded",
                            .baseline = "a dense copy of the sectors touched",
                            .count = PADDED_COUNT,
                            .is_sweep = true,
                            .make = make_padded,
                            .measure = measure_against_copy,
                            .summarize = summarize_padded};
