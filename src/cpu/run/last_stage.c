/* Lets the last stage store the middle of a run itself, whatever the run's length and alignment.
 * The head, up to a cache line, goes through a buffer. So does the tail, after the last whole
 * vectors, unless it can overlap those. */
#include "cpu/run/pipeline.h"

static bool is_blocked(pvi_broadcast param) {
    return param.shift != 0 && param.shift != PVI_UNIFORM_SHIFT;
}

/* Whether a stage can start at any lane, and take some lanes twice. */
static bool starts_anywhere(const pvi_pipeline *pipeline, const pvi_stage *stage) {
    const pvi_float_args *args = &stage->floats;
    return !stage->clipped && !pipeline->plan->conv.conjugate &&
           !(stage->has_floats &&
             (is_blocked(args->subtract) || is_blocked(args->scale) || is_blocked(args->add)));
}

/* Whether the last vectors of a run can be stored over those before them. */
static bool may_overlap(const pvi_pipeline *pipeline, const pvi_stage *stage, const uint8_t *target,
                        const uint8_t *lanes) {
    return !pipeline->writer.streams && target != lanes && starts_anywhere(pipeline, stage);
}

static void advance(pvi_broadcast *param, int64_t lanes, int value_log2) {
    param->values = (const uint8_t *)param->values + (lanes >> param->shift << value_log2);
}

/* Runs the last stage on the lanes from `first` on. */
static void run_from(const pvi_pipeline *pipeline, uint8_t *out, const uint8_t *lanes,
                     int64_t first, int64_t count) {
    const pvi_chain *chain = &pipeline->chain;
    const pvi_stage *stage = &chain->stage[chain->count - 1];
    lanes += first << (chain->count > 1 ? stage[-1].lane_log2 : chain->first_lane_log2);
    if (first == 0 || !stage->has_floats ||
        (pipeline->schedule->view_count == 0 && !pipeline->randoms)) {
        stage->run(out, lanes, count, stage);
        return;
    }
    const int value_log2 = PVI_F32_LOG2 + pipeline->plan->conv.in_f64;
    pvi_stage moved = *stage;
    advance(&moved.floats.subtract, first, value_log2);
    advance(&moved.floats.scale, first, value_log2);
    advance(&moved.floats.add, first, value_log2);
    moved.floats.randoms = pipeline->randoms ? pipeline->randoms + first : NULL;
    moved.run(out, lanes, count, &moved);
}

bool pvi_write_by_stage(pvi_pipeline *pipeline, uint8_t *target, const uint8_t *lanes,
                        int64_t count, uint8_t *buffer) {
    pvi_writer *writer = &pipeline->writer;
    pvi_stage *stage = &pipeline->chain.stage[pipeline->chain.count - 1];
    const int lane_log2 = stage->lane_log2;
    const bool is_aligned =
        !writer->streams || (writer->is_aligned && (uintptr_t)target % PVI_SEGMENT_BYTES == 0);
    const int64_t head_bytes = is_aligned ? 0 : (int64_t)(-(uintptr_t)target % PVI_LINE_BYTES);
    const int64_t head = head_bytes >> lane_log2;
    const bool is_exact = pipeline->plan->padding != 0;
    const int64_t body = is_exact ? count : (count - head) & -PVI_UNROLL;
    const int64_t tail = count - head - body;
    if ((body < PVI_TUNE_MIN_STAGE_WRITTEN_COUNT && body != count) || (is_exact && !is_aligned) ||
        head << lane_log2 != head_bytes || (head != 0 && !starts_anywhere(pipeline, stage))) {
        return false;
    }
    if (head != 0) {
        run_from(pipeline, buffer, lanes, 0, head);
        pvi_write_bytes(writer, target, buffer, head_bytes);
    }
    stage->streams = writer->streams;
    run_from(pipeline, target + head_bytes, lanes, head, body);
    stage->streams = false;
    if (tail != 0 && may_overlap(pipeline, stage, target, lanes)) {
        run_from(pipeline, target + ((count - PVI_UNROLL) << lane_log2), lanes, count - PVI_UNROLL,
                 PVI_UNROLL);
    } else if (tail != 0) {
        /* The lanes may be read only up to their padded count. */
        const int64_t first = head == 0 ? body : count - PVI_UNROLL;
        run_from(pipeline, buffer, lanes, first, count - first);
        pvi_write_bytes(writer, target + ((count - tail) << lane_log2),
                        buffer + ((count - tail - first) << lane_log2), tail << lane_log2);
    }
    return true;
}
