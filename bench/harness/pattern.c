/* Draws the random patterns that fill the inputs, and keeps them for reuse. */
#include "harness/pattern.h"

#include "harness/random.h"

#include <math.h>
#include <stdlib.h>

static pattern *patterns;

static bool same_key(pattern_key a, pattern_key b) {
    return a.dtype == b.dtype && a.first_byte == b.first_byte && a.mean == b.mean &&
           a.deviation == b.deviation && a.gap_bytes == b.gap_bytes && a.gap == b.gap;
}

static bool draw_floats(pattern *made, uint64_t *state) {
    const pattern_key key = made->key;
    const int64_t count = 8 * PATTERN_BYTES / pv_dtype_bits(key.dtype);
    double *values = malloc((size_t)count * sizeof *values);
    uint8_t *codes = calloc(PATTERN_BYTES, 1);
    bool ok = values && codes;
    for (int64_t i = 0; ok && i < count; i++) {
        values[i] = key.mean + key.deviation * random_bell(state);
    }
    const pv_options opt = {.threads = 1};
    pv_view exact;
    pv_view stored;
    ok = (ok || failure("out of memory")) &&
         succeeded(pv_view_dense(&exact, values, PV_F64, PV_HOST, 1, &count)) &&
         succeeded(pv_view_dense(&stored, codes, key.dtype, PV_HOST, 1, &count)) &&
         succeeded(pv_convert(&stored, &exact, &opt, NULL)) &&
         succeeded(pv_convert(&exact, &stored, &opt, NULL));
    for (int64_t i = 0; ok && values && i < count; i++) {
        made->lowest = fmin(made->lowest, values[i]);
        made->highest = fmax(made->highest, values[i]);
    }
    for (int i = 0; ok && codes && i < PATTERN_BYTES; i++) {
        made->bytes[(i + key.first_byte) % PATTERN_BYTES] = codes[i];
    }
    free(codes);
    free(values);
    return ok;
}

static void draw_gaps(pattern *made, uint64_t *state) {
    const int size = made->key.gap_bytes;
    for (int first = 0; size > 0 && first + size <= PATTERN_BYTES; first += size) {
        const bool is_gap = random_chance(state, 1.0 / 16);
        for (int i = 0; is_gap && i < size; i++) {
            made->bytes[first + i] = (uint8_t)(made->key.gap >> 8 * i);
        }
    }
}

static bool draw(pattern *made) {
    uint64_t state = made->key.dtype + (uint64_t)llround(made->key.mean * 1e9);
    if (pv_dtype_is_integer(made->key.dtype)) {
        for (int i = 0; i < PATTERN_BYTES; i++) {
            made->bytes[i] = (uint8_t)random_bits(&state);
        }
    } else if (!draw_floats(made, &state)) {
        return false;
    }
    draw_gaps(made, &state);
    return true;
}

const pattern *pattern_for(pattern_key key) {
    key.dtype = pv_dtype_component(key.dtype);
    if (pv_dtype_is_integer(key.dtype)) {
        key = (pattern_key){
            .dtype = PV_U8, .mean = key.mean, .gap_bytes = key.gap_bytes, .gap = key.gap};
    }
    for (const pattern *known = patterns; known; known = known->next) {
        if (same_key(known->key, key)) {
            return known;
        }
    }
    pattern *made = calloc(1, sizeof *made);
    if (!made) {
        failure("out of memory");
        return NULL;
    }
    made->key = key;
    if (!draw(made)) {
        free(made);
        return NULL;
    }
    made->next = patterns;
    patterns = made;
    return made;
}

void patterns_release(void) {
    while (patterns) {
        pattern *next = patterns->next;
        free(patterns);
        patterns = next;
    }
}
