/* Decides whether the direct path takes a plan, with one kernel or with a chain. */
#include "cpu/schedule/direct.h"

#include "base/large.h"
#include "cpu/tuning.h"

enum {
    NO_SOURCE = -1
};

/* Returns the pvi_row_source of a format, if it has one. */
static int row_source(pvi_format format) {
    const bool is_signed = format.family == PVI_SIGNED;
    if (format.family <= PVI_SIGNED) {
        switch (format.bits) {
        case 4:
            return (is_signed ? PVI_ROW_I4 : PVI_ROW_U4) + format.big_endian;
        case 8:
            return is_signed ? PVI_ROW_I8 : PVI_ROW_U8;
        case 16:
            return (is_signed ? PVI_ROW_I16 : PVI_ROW_U16) + format.big_endian;
        default:
            return format.bits == 32 && is_signed ? PVI_ROW_I32 + format.big_endian : NO_SOURCE;
        }
    }
    if (format.bits == 16 && !format.big_endian) {
        return format.kind == PV_KIND_F16 ? PVI_ROW_F16 : PVI_ROW_BF16;
    }
    return format.bits == 32 ? PVI_ROW_F32 + format.big_endian : NO_SOURCE;
}

/* Sets the arithmetic of a row kernel. Returns false if the program has steps that it lacks. */
static bool set_arithmetic(pvi_row_args *rows, const pvi_program *program,
                           const pvi_conversion *conv) {
    const pvi_step *step = program->step;
    if (program->length == 0 || step++->kind != PVI_STEP_DECODE) {
        return false;
    }
    const pvi_step *subtract = step->kind == PVI_STEP_SUBTRACT ? step++ : NULL;
    const pvi_step *scale = step->kind == PVI_STEP_MULTIPLY ? step++ : NULL;
    const pvi_step *add = step->kind == PVI_STEP_ADD ? step++ : NULL;
    rows->subtract = subtract ? (float)conv->number[subtract->param] : 0;
    rows->scale = scale ? (float)pvi_param_number(conv, PVI_SCALE) : 1;
    rows->add = add ? (float)conv->number[add->param] : -0.0F; /* Adding +0 would change a -0. */
    rows->only_scales = !subtract && !add;
    return step->kind == PVI_STEP_ENCODE;
}

/* Returns the row kernel for a plan, with its arithmetic set, or NULL if there is none. */
static pvi_row_kernel *choose_row_kernel(pvi_row_args *rows, const pvi_kernels *kernels,
                                         const pvi_plan *plan, const pvi_program *program) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->to.kind != PV_KIND_F32 || conv->to.big_endian || conv->in_f64) {
        return NULL;
    }
    const int source = row_source(plan->operand[PVI_SRC].format);
    while (kernels && rows->length < kernels->f32_lanes) {
        kernels = kernels->narrower;
    }
    const bool fits = kernels && source != NO_SOURCE && rows->length * conv->from.bits % 8 == 0;
    return fits && set_arithmetic(rows, program, conv) ? kernels->rows_to_f32[source] : NULL;
}

static bool is_byte_copy(const pvi_plan *plan) {
    return plan->conv.action == PVI_KEEP_BITS && pvi_plan_moves_bits(plan) &&
           plan->extent[0] * plan->conv.to.bits % 8 == 0;
}

/* Whether codes are lanes as they lie in memory, or once their bytes are swapped. */
static bool fills_lanes(pvi_format format) {
    return format.bits >= 8 && (format.bits & (format.bits - 1)) == 0;
}

static const char *schedule_chain(pvi_direct_schedule *direct, const pvi_kernels *kernels,
                                  const pvi_plan *plan, const pvi_program *program) {
    const pvi_row_args *rows = &direct->rows;
    direct->dst_format = plan->operand[PVI_DST].format;
    direct->src_format = plan->operand[PVI_SRC].format;
    if (!fills_lanes(direct->dst_format) || !fills_lanes(direct->src_format)) {
        return "packed codes need the pipeline";
    }
    const bool fits_buffers = rows->length * rows->count <= PVI_TUNE_DIRECT_BUFFER_COUNT;
    if (!fits_buffers && rows->count > 1) {
        return "the rows are too many for the direct path, and no one kernel converts them";
    }
    pvi_chain_begin(&direct->chain, kernels, direct->src_format.bits);
    pvi_chain_conversion(&direct->chain, &direct->constants, plan, program, false);
    direct->is_unbuffered = rows->count == 1 && rows->length >= PVI_UNROLL &&
                            direct->chain.count == 1 && pvi_is_lane_format(direct->dst_format) &&
                            pvi_is_lane_format(direct->src_format);
    if (fits_buffers || direct->is_unbuffered) {
        return NULL;
    }
    return rows->length <= PVI_TUNE_DIRECT_BUFFERED_ROW_COUNT
               ? NULL
               : "the row is too long for the direct path, and no one kernel converts it";
}

const char *pvi_schedule_direct(pvi_direct_schedule *direct, const pvi_plan *plan) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    pvi_row_args *rows = &direct->rows;
    if (plan->roles != (1U << PVI_DST | 1U << PVI_SRC) || plan->clipped || plan->record ||
        plan->lists || plan->padding != 0 || plan->conv.to.bits != dst->format.bits) {
        return "the direct path takes no fill, parameter view, low bits, count, conjugate, "
               "table, padding or stochastic rounding";
    }
    const bool has_rows = plan->rank > 1;
    const int64_t dst_step = has_rows ? dst->step[1] : 0;
    const int64_t src_step = has_rows ? src->step[1] : 0;
    if (plan->rank > 2 || dst->step[0] != dst->format.bits || src->step[0] != src->format.bits ||
        ((dst->start | src->start | dst_step | src_step) & 7) != 0) {
        return "the direct path needs dense rows that start on bytes, at one pitch";
    }
    rows->length = plan->extent[0];
    rows->count = has_rows ? plan->extent[1] : 1;
    if (rows->length * rows->count > PVI_TUNE_DIRECT_COUNT || pvi_is_always_large()) {
        return ""; /* For a job of this size the pipeline is the fastest. */
    }
    rows->out_pitch = dst_step >> 3;
    rows->in_pitch = src_step >> 3;
    direct->dst_byte = dst->start >> 3;
    direct->src_byte = src->start >> 3;

    const pvi_kernels *kernels = pvi_kernels_current();
    if (is_byte_copy(plan)) {
        rows->length = rows->length * src->format.bits >> 3;
        direct->kernel = kernels->rows_unchanged;
        return NULL;
    }
    if (pvi_program_obstacle(plan)) {
        return "";
    }
    pvi_program program;
    pvi_program_of(&program, plan);
    direct->kernel = choose_row_kernel(rows, kernels, plan, &program);
    return direct->kernel ? NULL : schedule_chain(direct, kernels, plan, &program);
}
