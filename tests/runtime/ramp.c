#include "runtime/ramp.h"

#include <stdlib.h>

enum {
    VECTOR_ELEMENTS = 16,
    PADDING_BYTES = 16,
    PERIOD = 251
};

ramp ramp_begin(int64_t rows, int64_t vectors) {
    const int64_t length = vectors * VECTOR_ELEMENTS;
    const int64_t pitch = length + PADDING_BYTES;
    uint8_t *bytes = malloc((size_t)(rows * pitch));
    assert_non_null(bytes);
    for (int64_t i = 0; i < rows * pitch; i++) {
        bytes[i] = (uint8_t)(i % PERIOD);
    }
    ramp test = {.input = new_row(PV_U8, PV_DEVICE, rows * pitch, bytes),
                 .output = new_row(PV_F32, PV_DEVICE, rows * length, NULL),
                 .opt = {.scale = PV_VALUE(0.5), .flags = PV_SPECIALIZE}};
    free(bytes);
    assert_ok(pv_view_2d(&test.src, test.input.memory, PV_U8, PV_DEVICE, rows, length, pitch));
    assert_ok(
        pv_view_2d(&test.dst, test.output.memory, PV_F32, PV_DEVICE, rows, length, 4 * length));
    assert_ok(pv_fill(&test.dst, -1, NULL));
    finish_gpus();
    return test;
}

void ramp_end(ramp *test) {
    assert_ok(pv_free(&test->input));
    assert_ok(pv_free(&test->output));
}

pv_status ramp_call(const ramp *test, pv_stream stream) {
    return pv_promote(&test->dst, &test->src, &test->opt, stream);
}

pv_plan *ramp_plan(const ramp *test, pv_explanation *explained) {
    pv_options opt = test->opt;
    opt.flags = 0;
    pv_plan *plan = NULL;
    assert_ok(pv_plan_create(&plan, PV_OP_PROMOTE, &test->dst, &test->src, &opt));
    assert_ok(pv_plan_explain(explained, plan));
    return plan;
}

void assert_ramp_is_right(const ramp *test) {
    const int64_t length = test->dst.extent[1];
    const int64_t count = test->dst.extent[0] * length;
    float *values = malloc((size_t)count * sizeof *values);
    assert_non_null(values);
    finish_gpus();
    copy_bytes(values, test->output.memory, count * (int64_t)sizeof *values);
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t code = (i + i / length * PADDING_BYTES) % PERIOD;
        wrong += values[i] != (float)((double)code * test->opt.scale.value);
    }
    free(values);
    assert_int_equal(wrong, 0);
    assert_ok(pv_fill(&test->dst, -1, NULL));
    finish_gpus();
}
