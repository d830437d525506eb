/* The oracle of statistics. It shares no arithmetic with the library's reductions, and uses
 * pv_convert() only to store a single result in an output's type. */
#include "stats/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The error allowed in a mean and a deviation, relative to the data's spread. */
#define TOLERANCE 1e-11L

typedef struct totals {
    long double low;
    long double high;
    long double count;
    long double origin; /* The sums are taken from here: the first value, and then the mean. */
    long double sum;
    long double squares;
} totals;

/* The value of an element, or NaN if it is left out. */
static long double value_at(const pvt_measuring *trial, const pv_view *src, const pv_view *low,
                            const pvt_cursor *at) {
    const pv_dtype type = pvt_measured_type(trial);
    uint64_t code = pvt_get(src, at);
    code = low ? code << pv_dtype_bits(low->dtype) | pvt_get(low, at) : code;
    const bool is_long = pv_dtype_is_integer(type) && pv_dtype_bits(type) == 64;
    const long double value = !is_long                              ? pvt_value_of(type, code)
                              : pv_dtype_kind(type) == PV_KIND_UINT ? (long double)code
                                                                    : (long double)(int64_t)code;
    if ((trial->opt.flags & PV_MISSING) &&
        (is_long ? code == (uint64_t)trial->opt.missing : value == trial->opt.missing)) {
        return NAN;
    }
    return trial->opt.levels ? trial->levels[code] : value;
}

static void add_all(totals *blocks, const pvt_measuring *trial, const pv_view *shape,
                    bool is_first_pass) {
    const pv_view src = pvt_host_view(&trial->src);
    const pv_view low = trial->opt.low_bits ? pvt_host_view(&trial->low_bits) : src;
    pvt_cursor at = {0};
    do {
        const long double value = value_at(trial, &src, trial->opt.low_bits ? &low : NULL, &at);
        int64_t number = 0;
        for (int axis = 0; axis < shape->rank; axis++) {
            number = number * shape->extent[axis] + (shape->extent[axis] > 1 ? at.index[axis] : 0);
        }
        totals *block = &blocks[number];
        if (isnan(value)) {
            continue;
        }
        if (is_first_pass && block->count++ == 0) {
            block->low = block->high = block->origin = value;
        }
        block->low = value < block->low ? value : block->low;
        block->high = value > block->high ? value : block->high;
        /* Arithmetic on Inf is slow in long double, and its result is not needed. */
        if (isfinite(block->low) && isfinite(block->high)) {
            block->sum += value - block->origin;
            block->squares += (value - block->origin) * (value - block->origin);
        }
    } while (pvt_advance(&at, &src));
}

/* Gives a statistic, and how far a result may be from it. */
static long double expect(const totals *block, int statistic, long double *error) {
    *error = 0;
    if (statistic == PVT_COUNTED || block->count == 0) {
        return statistic == PVT_COUNTED ? block->count : NAN;
    }
    if (statistic <= PVT_MAX) {
        return (statistic == PVT_MIN ? block->low : block->high) + 0.0L;
    }
    if (isinf(block->low) || isinf(block->high)) {
        return statistic == PVT_MEAN ? block->low + block->high : NAN;
    }
    const long double offset = block->sum / block->count;
    const long double deviation = sqrtl(fabsl(block->squares / block->count - offset * offset));
    *error = TOLERANCE * deviation;
    if (statistic == PVT_STD) {
        return deviation;
    }
    *error +=
        deviation == 0 && fabsl(block->origin) < 0x1p53L ? 0 : 0x1p-51L * fabsl(block->origin);
    return block->origin + offset;
}

/* The code that pv_convert() makes of a value. A long integer goes there as an integer. */
static uint64_t stored(pv_dtype type, long double value) {
    union {
        double real;
        int64_t whole;
        uint64_t natural;
    } in = {.real = (double)value};
    pv_dtype from = PV_F64;
    if (fabsl(value) >= 0x1p53L && value >= -0x1p63L && value < 0x1p64L && value == rintl(value)) {
        from = value < 0 ? PV_I64 : PV_U64;
        in.natural = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    uint64_t out = 0;
    pv_view dst;
    pv_view src;
    assert_ok(pv_view_dense(&dst, &out, type, PV_HOST, 0, NULL));
    assert_ok(pv_view_dense(&src, &in, from, PV_HOST, 0, NULL));
    assert_ok(pv_convert(&dst, &src, NULL, NULL));
    return pvt_get(&dst, &(pvt_cursor){0});
}

static bool is_right(pv_dtype type, uint64_t code, long double wanted, long double error) {
    const double got = pvt_value_of(type, code);
    if (code == stored(type, wanted)) {
        return true;
    }
    const double least = pvt_value_of(type, stored(type, wanted - error));
    const double most = pvt_value_of(type, stored(type, wanted + error));
    return (isnan(got) && (isnan(least) || isnan(most))) ||
           (error != 0 && (got >= least || isnan(least)) && got <= most);
}

static const char *judge_output(const pvt_measuring *trial, int statistic, const totals *blocks) {
    static const char *const names[] = {"min", "max", "mean", "std", "count"};
    static char message[200];
    const pv_view out = pvt_host_view(&trial->out[statistic]);
    const pvt_buffer *buffer = trial->out_buffer[statistic];
    pvt_buffer *poison = pvt_buffer_new(PV_HOST, buffer->size_bytes, PVT_GUARD_END);
    pv_view clean = out;
    clean.data = poison->host + ((uint8_t *)out.data - buffer->host);
    pvt_cursor at = {0};
    do {
        long double error;
        const long double wanted = expect(&blocks[at.number], statistic, &error);
        const uint64_t code = pvt_get(&out, &at);
        if (!is_right(out.dtype, code, wanted, error)) {
            (void)snprintf(message, sizeof message, "%s %lld is %.17g, and not %.20Lg +- %Lg",
                           names[statistic], (long long)at.number, pvt_value_of(out.dtype, code),
                           wanted, error);
            return message;
        }
        pvt_put(&out, &at, pvt_get(&clean, &at));
    } while (pvt_advance(&at, &out));
    for (int64_t byte = 0; byte < buffer->size_bytes; byte++) {
        if (buffer->host[byte] != PVT_POISON) {
            (void)snprintf(message, sizeof message, "byte %lld beside %s has become %02x",
                           (long long)byte, names[statistic], buffer->host[byte]);
            return message;
        }
    }
    return NULL;
}

const char *pvt_judge_measuring(const pvt_measuring *trial) {
    const pv_view *shape = trial->out;
    while (shape->dtype == 0) {
        shape++;
    }
    const int64_t count = pv_view_count(shape);
    totals *blocks = calloc((size_t)count, sizeof *blocks);
    if (!blocks) {
        abort();
    }
    add_all(blocks, trial, shape, true);
    for (totals *block = blocks; block < blocks + count; block++) {
        block->origin += block->count > 0 ? block->sum / block->count : 0;
        block->sum = block->squares = 0;
    }
    add_all(blocks, trial, shape, false);
    const char *fault = NULL;
    for (int statistic = 0; !fault && statistic < PVT_STATISTICS; statistic++) {
        fault = trial->out[statistic].dtype ? judge_output(trial, statistic, blocks) : NULL;
    }
    free(blocks);
    return fault;
}
