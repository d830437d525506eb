#include "suites/drawn_job.h"

#include "harness/random.h"

#include <math.h>

static int64_t draw_extent(int64_t kind, uint64_t *state) {
    static const int64_t ranges[][3] = {
        {640, 4096, 2}, {480, 1200, 2}, {1000, 16000, 1}, {1024, 8192, 256}, {256, 4096, 64}};
    const int64_t *range = ranges[-kind - 1];
    return divide_up(random_log_uniform(state, (double)range[0], (double)range[1]), range[2]) *
           range[2];
}

/* A row is rounded up to 4 to 256 bytes, and may be followed by a header or a margin. */
static int64_t draw_padded_bits(int64_t bits, uint64_t state) {
    const int64_t alignment = BYTES(4) << random_below(&state, 7);
    const int64_t margin = random_chance(&state, 0.5) ? 1 + random_below(&state, 4) : 0;
    return (divide_up(bits, alignment) + margin) * alignment;
}

static void lay_out(array_spec *array, const job_spec *spec, const char *letters, uint64_t state) {
    char axes[MAX_AXES + 1] = "....";
    for (int axis = 0; letters[axis]; axis++) {
        axes[axis] = letters[axis];
    }
    int64_t bits = pv_dtype_bits(array->dtype);
    array->start_bits = 0;
    for (int place = spec_rank(spec) - 1; place >= 0; place--) {
        const int axis = array->order[0] ? array->order[place] - '0' : place;
        const char letter = axes[axis];
        bits = letter == 'p'                    ? draw_padded_bits(bits, state)
               : letter == 'w'                  ? (int64_t)exp2(ceil(log2((double)bits)))
               : letter >= '2' && letter <= '9' ? bits * (letter - '0')
                                                : bits;
        array->step_bits[axis] = letter == 'f' ? -bits : bits;
        array->start_bits += letter == 'f' ? bits * (spec->extent[axis] - 1) : 0;
        bits *= spec->extent[axis] + array->extra_extent[axis];
    }
}

job_spec draw_job(const drawn_job *drawn, int item, double bytes, const settings *options) {
    job_spec spec = drawn->spec;
    uint64_t state = ~((uint64_t)options->seed << 32 | (uint64_t)item);
    for (int axis = 0; axis < MAX_AXES; axis++) {
        spec.extent[axis] =
            spec.extent[axis] < 0 ? draw_extent(spec.extent[axis], &state) : spec.extent[axis];
    }
    spec_resize(&spec, bytes * (0.9 + 0.2 * random_unit(&state)));
    lay_out(&spec.src, &spec, drawn->src_axes, random_bits(&state));
    lay_out(&spec.dst, &spec, drawn->dst_axes, random_bits(&state));
    return spec;
}
