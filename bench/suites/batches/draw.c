/* Draws the jobs of the suite `batches`, each from the seed and its own number. */
#include "suites/batches/draw.h"

#include "harness/random.h"
#include "suites/suites.h"

enum {
    FULL_LENGTH = 1000,
    SHORTEST_LENGTH = 24,
    SHORTEST_ROW = 16,
    LONGEST_ROW = 4096
};

/* clang-format off */
static const job_spec everyday[] = {
    /* Radio. */
    {"", PV_OP_PROMOTE, .src = {PV_U2}, .dst = {PV_F32}, .levels = vdif_levels},
    {"", PV_OP_UNPACK, .src = {PV_CI4}, .dst = {PV_CI8}},
    {"", PV_OP_CONVERT, .src = {PV_CI8}, .dst = {PV_CF16}},
    {"", PV_OP_PROMOTE, .src = {PV_CI16 | PV_BE}, .dst = {PV_CF32}, .param = {[SCALE] = {0x1p-15}}},
    {"", PV_OP_QUANTIZE, .src = {PV_CF32}, .dst = {PV_CI4}, .param = {[SCALE] = {1.1}}},
    /* Imaging. */
    {"", PV_OP_UNPACK, .src = {PV_U10}, .dst = {PV_U16}},
    {"", PV_OP_PROMOTE, .src = {PV_U12}, .dst = {PV_F16}, .param = {[SCALE] = {1.0 / 4095}}},
    {"", PV_OP_PACK, .src = {PV_U16}, .dst = {PV_U12}, .flags = PV_ALIGN_MSB},
    {"", PV_OP_PROMOTE, .src = {PV_U8}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 255}}},
    {"", PV_OP_CONVERT, .src = {PV_I16 | PV_BE}, .dst = {PV_F32}},
    {"", PV_OP_COPY, .src = {PV_U16}, .dst = {PV_U16}},
    /* Machine learning. */
    {"", PV_OP_CONVERT, .src = {PV_F32}, .dst = {PV_BF16}},
    {"", PV_OP_CONVERT, .src = {PV_F16}, .dst = {PV_F32}},
    {"", PV_OP_QUANTIZE, .src = {PV_BF16}, .dst = {PV_E4M3FN}, .param = {[SCALE] = {0.025}}},
    {"", PV_OP_PROMOTE, .src = {PV_E4M3FN}, .dst = {PV_BF16}, .param = {[SCALE] = {0.02}}},
    {"", PV_OP_QUANTIZE, .src = {PV_F32}, .dst = {PV_I8}, .param = {[SCALE] = {0.07}}},
    {"", PV_OP_PROMOTE, .src = {PV_U4}, .dst = {PV_F16}, .param = {[SCALE] = {0.02}, [ZERO_POINT] = {8}}},
};

static const job_spec computed[] = {
    {.src = {PV_BF16}, .dst = {PV_E4M3FN}, .param = {[SCALE] = {0, PV_F32, {1, 0}}}},
    {.src = {PV_BF16}, .dst = {PV_E4M3FN}, .param = {[SCALE] = {0, PV_F32, {1, 128}}}},
    {.src = {PV_BF16}, .dst = {PV_E2M1}, .param = {[SCALE] = {0, PV_E8M0, {1, 32}}}, .method = PV_METHOD_MX},
    {.src = {PV_F16}, .dst = {PV_I8}, .param = {[SCALE] = {0, PV_F32, {1, 0}}}},
    {.src = {PV_F16}, .dst = {PV_U4}, .method = PV_METHOD_MINMAX,
     .param = {[SCALE] = {0, PV_F16, {1, 128}}, [ZERO_POINT] = {0, PV_U8, {1, 128}}}},
    {.src = {PV_F32}, .dst = {PV_I8}, .param = {[SCALE] = {0, PV_F32}}},
};
/* clang-format on */

int list_length(const settings *options) {
    return (int)max_i64(llround(FULL_LENGTH * options->size), SHORTEST_LENGTH);
}

static uint64_t state_of_job(int number, const settings *options) {
    uint64_t state = (uint64_t)options->seed << 32 | (uint64_t)number;
    return random_bits(&state);
}

/* Draws a size from `low` to `high`, less the part of the size factor that the length left over. */
static double draw_bytes(uint64_t *state, double low, double high, const settings *options) {
    const double factor = fmin(FULL_LENGTH * options->size / SHORTEST_LENGTH, 1);
    return factor * (low + (high - low) * random_unit(state));
}

/* Draws the number of elements for a job that moves 100 KB to 1 MB. */
static int64_t draw_count(uint64_t *state, const job_spec *spec, const settings *options) {
    const int element_bits = pv_dtype_bits(spec->src.dtype) + pv_dtype_bits(spec->dst.dtype);
    return llround(8 * draw_bytes(state, 100e3, 1e6, options) / element_bits);
}

/* The outermost extent takes what the inner ones leave. They leave it at least 4, and it is rounded
 * towards the middle of the range of sizes, so that no job falls outside that range. */
static void draw_extents(uint64_t *state, job_spec *spec, int rank, int64_t count) {
    double left = (double)count;
    for (int axis = rank - 1; axis > 0; axis--) {
        const double low = axis == rank - 1 ? SHORTEST_ROW : 2;
        const double high = fmin(left / (axis == 2 ? 8 : 4), LONGEST_ROW);
        spec->extent[axis] = random_log_uniform(state, low, fmax(high, low));
        left /= (double)spec->extent[axis];
    }
    spec->extent[0] = max_i64((int64_t)left, 1);
    spec->extent[0] += spec_moved_bytes(spec) < 500000;
}

/* Gives an array of rank 2 or more a pitch that holds `row_length` elements, rounded up to 32, 64,
 * 128 or 256 bytes. */
static void pad_rows(uint64_t *state, const job_spec *spec, array_spec *array, int64_t row_length) {
    const int64_t align_bits = BYTES(32) << random_below(state, 4);
    const int rank = spec_rank(spec);
    if (rank > 1) {
        array->step_bits[rank - 2] =
            divide_up(row_length * pv_dtype_bits(array->dtype), align_bits) * align_bits;
    }
}

static job_spec draw_everyday(uint64_t *state, const settings *options) {
    job_spec spec = everyday[random_below(state, COUNT_OF(everyday))];
    const int rank = 1 + (int)random_below(state, 3);
    const int64_t count = draw_count(state, &spec, options);
    draw_extents(state, &spec, rank, count);
    if (random_chance(state, 0.5)) {
        pad_rows(state, &spec, &spec.src, spec.extent[rank - 1]);
    }
    return spec;
}

job_spec draw_mixed(int number, const settings *options) {
    uint64_t state = state_of_job(number, options);
    return draw_everyday(&state, options);
}

job_spec draw_mixed_cropped(int number, const settings *options) {
    uint64_t state = state_of_job(number, options);
    job_spec spec = draw_everyday(&state, options);
    const int64_t row_length = spec.extent[spec_rank(&spec) - 1];
    const int64_t first = 1 + 2 * random_below(&state, 8);
    spec.src.start_bits = first * pv_dtype_bits(spec.src.dtype);
    pad_rows(&state, &spec, &spec.src, first + row_length);
    pad_rows(&state, &spec, &spec.dst, row_length);
    return spec;
}

job_spec draw_mixed_transposed(int number, const settings *options) {
    uint64_t state = state_of_job(number, options);
    job_spec spec = draw_everyday(&state, options);
    const int rank = spec_rank(&spec);
    if (rank == 1) {
        return spec;
    }
    /* Two jobs in three get here, so 0.3 of them is a fifth of all. */
    if (random_chance(&state, 0.3)) {
        spec.dst = rank == 2 ? (array_spec){spec.dst.dtype, .order = "10"}
                             : (array_spec){spec.dst.dtype, .order = "021"};
    }
    param_spec *scale = &spec.param[SCALE];
    if (scale->value != 0 && random_chance(&state, 0.5)) {
        *scale = (param_spec){scale->value, PV_F32, {1, rank == 3}};
    }
    return spec;
}

job_spec draw_computed_scales(int number, const settings *options) {
    uint64_t state = state_of_job(number, options);
    job_spec spec = computed[random_below(&state, COUNT_OF(computed))];
    spec.op = PV_OP_QUANTIZE_AUTO;
    const int64_t count = draw_count(&state, &spec, options);
    const int64_t longest = max_i64(min_i64(count / 4, LONGEST_ROW) / 128, 1);
    spec.extent[1] = 128 * random_log_uniform(&state, 1, (double)longest);
    spec.extent[0] = divide_up(count, spec.extent[1]);
    return spec;
}

static job_spec draw_copy(int number, double least_bytes, bool odd, const settings *options) {
    uint64_t state = state_of_job(number, options);
    const int64_t bytes = llround(draw_bytes(&state, least_bytes, 2 * least_bytes, options));
    job_spec spec = {"", PV_OP_COPY, .src = {PV_U8}, .dst = {PV_U8}};
    spec.extent[0] = odd ? bytes | 1 : max_i64(bytes / 16, 1) * 16;
    if (odd) {
        spec.src.start_bits = BYTES(1 + 2 * random_below(&state, 64));
        spec.dst.start_bits = BYTES(1 + 2 * random_below(&state, 64));
    }
    return spec;
}

job_spec draw_small_copy(int number, const settings *options) {
    return draw_copy(number, 2048, false, options);
}

job_spec draw_small_odd_copy(int number, const settings *options) {
    return draw_copy(number, 2048, true, options);
}

job_spec draw_large_copy(int number, const settings *options) {
    return draw_copy(number, 131072, false, options);
}

job_spec draw_large_odd_copy(int number, const settings *options) {
    return draw_copy(number, 131072, true, options);
}
