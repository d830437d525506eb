/* The public calls that pack and unpack camera frames. A call is checked as a conversion with the
 * shape of the pixels. Its plan's rows are then split into the packing's groups, so that parameters
 * and ordinals still count pixels. */
#include "base/fpenv.h"
#include "formats/packings.h"
#include "ops/call.h"
#include "view/overlap.h"

#include <pitchview/camera.h>

#include <inttypes.h>

enum {
    PIXEL_AXIS = 0, /* The plan's axis over the pixels of one group. */
    GROUP_AXIS = 1
};

typedef struct camera_call {
    bool packs;
    const pv_view *pixels;
    const pvi_packing *packing;
    int64_t width;
    pv_view rows; /* The caller's bytes, without those after each row's last group. */
    pvi_call call;
} camera_call;

pv_status pv_camera_row_bytes(const char *packing, int64_t width, int64_t *row_bytes,
                              int32_t *pixel_bits) {
    const pvi_packing *found;
    int64_t size_bytes;
    PVI_TRY(pvi_find_packing(&found, packing));
    PVI_TRY(pvi_packing_row_bytes(found, width, &size_bytes));
    if (row_bytes) {
        *row_bytes = size_bytes;
    }
    if (pixel_bits) {
        *pixel_bits = PVI_PACKING_HIGH_BITS + found->low_bits;
    }
    return PV_OK;
}

static int packed_role(const camera_call *camera) {
    return camera->packs ? PVI_DST : PVI_SRC;
}

static pv_status check_frame(const pv_view *pixels, const pv_view *bytes) {
    PVI_TRY(pvi_view_measure(pixels, "pixels", &(pvi_measure){0}));
    PVI_TRY(pvi_view_measure(bytes, "bytes", &(pvi_measure){0}));
    if (bytes->dtype != PV_U8 || pv_dtype_is_complex(pixels->dtype)) {
        char bytes_type[PV_DTYPE_NAME_SIZE];
        char pixels_type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "bytes is %s and pixels is %s; they must be u8 and real",
                        pv_dtype_name(bytes->dtype, bytes_type),
                        pv_dtype_name(pixels->dtype, pixels_type));
    }
    const int last = pixels->rank - 1;
    if (last < 0 || bytes->rank != pixels->rank ||
        memcmp(bytes->extent, pixels->extent, (size_t)last * sizeof bytes->extent[0]) != 0) {
        char bytes_shape[PVI_SHAPE_TEXT_BYTES];
        char pixels_shape[PVI_SHAPE_TEXT_BYTES];
        return PVI_FAIL(PV_ERR_SHAPE,
                        "bytes has extents %s and pixels has %s; both need a last axis for the "
                        "row, and equal extents before it",
                        pvi_shape_text(bytes, bytes_shape), pvi_shape_text(pixels, pixels_shape));
    }
    if (bytes->extent[last] > 1 && pv_view_step_bits(bytes, last) != 8) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "bytes steps %" PRId64 " bits along its last axis; it must be dense there",
                        pv_view_step_bits(bytes, last));
    }
    return PV_OK;
}

static pv_status find_rows(camera_call *camera, const pv_view *bytes) {
    const int last = bytes->rank - 1;
    camera->width = camera->pixels->extent[last];
    camera->rows = *bytes;
    PVI_TRY(pvi_packing_row_bytes(camera->packing, camera->width, &camera->rows.extent[last]));
    if (bytes->extent[last] < camera->rows.extent[last]) {
        return PVI_FAIL(
            PV_ERR_SHAPE,
            "bytes has rows of %" PRId64 " bytes; %" PRId64 " pixels of %s need %" PRId64,
            bytes->extent[last], camera->width, camera->packing->name, camera->rows.extent[last]);
    }
    return PV_OK;
}

static pv_op choose_op(const camera_call *camera, const pv_options *opt) {
    if (!opt || !(opt->flags & PV_ALIGN_MSB)) {
        return camera->packs ? PV_OP_QUANTIZE : PV_OP_PROMOTE;
    }
    const int growth =
        pv_dtype_bits(camera->pixels->dtype) - PVI_PACKING_HIGH_BITS - camera->packing->low_bits;
    return (camera->packs ? growth < 0 : growth >= 0) ? PV_OP_UNPACK : PV_OP_PACK;
}

static pv_status check_blocks(const camera_call *camera) {
    const pvi_call *call = &camera->call;
    const int last = camera->pixels->rank - 1;
    const int group = camera->packing->group_pixels;
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        const pv_param *param = pvi_call_param(call, which);
        const int64_t block = pvi_max(param->block[last], 1);
        if (param->kind == PV_PARAM_VIEW && param->view->rank > 0 &&
            param->view->extent[last] > 1 && block % group != 0 && group % block != 0) {
            return PVI_FAIL(PV_ERR_SHAPE,
                            "%s has block size %" PRId64 " along the row; for %s it must divide "
                            "%d or be a multiple of it",
                            pvi_param_names[which], block, camera->packing->name, group);
        }
    }
    return PV_OK;
}

/* Checks the options and sets the conversion, as for an array of whole codes in the pixels'
 * shape. */
static pv_status make_conversion(camera_call *camera, const pv_options *opt, pvi_job *job) {
    pvi_call *call = &camera->call;
    PVI_TRY(pvi_call_begin(call, camera->packs ? "pv_camera_pack" : "pv_camera_unpack",
                           choose_op(camera, opt), opt));
    if (call->opt->low_bits) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "low_bits is set, but %s takes them from the packing",
                        call->name);
    }
    pv_view codes = *camera->pixels;
    codes.dtype = pv_uint(PVI_PACKING_HIGH_BITS + camera->packing->low_bits);
    call->src = camera->packs ? camera->pixels : &codes;
    call->target = camera->packs ? codes.dtype : camera->pixels->dtype;
    pv_status status = pvi_call_check_operands(call);
    if (status == PV_OK) {
        status = pvi_call_make_conversion(call, job);
    }
    call->src = camera->packs ? camera->pixels : &camera->rows;
    call->dst = camera->packs ? &camera->rows : camera->pixels;
    return status == PV_OK ? check_blocks(camera) : status;
}

static pv_status measure_arrays(camera_call *camera) {
    pvi_call *call = &camera->call;
    PVI_TRY(pvi_view_measure_output(call->dst, camera->packs ? "bytes" : "pixels",
                                    &call->measure[PVI_DST]));
    return pvi_view_measure(call->src, camera->packs ? "pixels" : "bytes", &call->measure[PVI_SRC]);
}

/* Refuses any overlap. A row's partial last group is a second job, whose inputs the first must not
 * have changed. */
static pv_status check_apart(const pvi_call *call, const pvi_job *job) {
    if (job->overlaps || !pvi_views_disjoint(call->dst, &call->measure[PVI_DST], call->src,
                                             &call->measure[PVI_SRC])) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "the output of %s overlaps an input; give it memory of its own",
                        call->name);
    }
    return PV_OK;
}

static void split_operand(pvi_operand *operand, int rank, int group) {
    for (int axis = rank; axis > 0; axis--) {
        operand->step[axis] = operand->step[axis - 1];
        operand->block[axis] = operand->block[axis - 1];
        operand->phase[axis] = 0;
    }
    const int64_t block = operand->block[PIXEL_AXIS];
    if (block < group) {
        operand->step[GROUP_AXIS] *= group / block;
        operand->block[GROUP_AXIS] = 1;
    } else {
        operand->block[GROUP_AXIS] /= group;
        operand->step[PIXEL_AXIS] = 0;
        operand->block[PIXEL_AXIS] = 1;
    }
}

/* Turns the plan's row into groups of pixels, the last of which may extend past the width. */
static void split_rows(pvi_plan *plan, int64_t width, int group) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        if (pvi_plan_has(plan, role)) {
            split_operand(&plan->operand[role], plan->rank, group);
        }
    }
    memmove(&plan->extent[1], &plan->extent[0], (size_t)plan->rank * sizeof plan->extent[0]);
    plan->rank++;
    plan->extent[PIXEL_AXIS] = group;
    plan->extent[GROUP_AXIS] = pvi_ceil_div(width, group);
}

/* Replaces the operand that steps through the bytes with the two pieces of each pixel. */
static void place_pieces(const camera_call *camera, pvi_job *job) {
    const pvi_packing *packing = camera->packing;
    pvi_plan *plan = &job->plan;
    pvi_operand *high = &plan->operand[packed_role(camera)];
    high->step[PIXEL_AXIS] = packing->high_step_bits;
    high->step[GROUP_AXIS] = 8 * (int64_t)packing->group_bytes;

    pvi_operand *low = &plan->operand[PVI_LOW];
    *low = *high;
    low->format = pvi_format_of(pv_uint(packing->low_bits));
    low->start += packing->low_start_bits;
    low->step[PIXEL_AXIS] = packing->low_step_bits;
    plan->roles |= 1U << PVI_LOW;
    plan->low_is_dst = camera->packs;
    plan->dst_shift = (uint8_t)(camera->packs ? packing->low_bits : 0);
    job->view[PVI_LOW] = &camera->rows;
}

static pv_status make_job(const camera_call *camera, pvi_job *job) {
    pvi_plan *plan = &job->plan;
    PVI_TRY(pvi_call_lower(&camera->call, job));
    PVI_TRY(check_apart(&camera->call, job));
    /* When packing, the plan began over the bytes, but ordinals count pixels. */
    plan->extent[0] = camera->width;
    pvi_plan_add_ordinal(plan);
    split_rows(plan, camera->width, camera->packing->group_pixels);
    place_pieces(camera, job);
    return PV_OK;
}

static pv_status run_groups(const pvi_job *whole, int64_t first_group, int64_t group_count,
                            int64_t pixels_each, pv_stream stream) {
    if (group_count == 0 || pixels_each == 0) {
        return PV_OK;
    }
    pvi_job job = *whole;
    pvi_plan_crop(&job.plan, GROUP_AXIS, first_group, group_count);
    pvi_plan_crop(&job.plan, PIXEL_AXIS, 0, pixels_each);
    pvi_plan_simplify(&job.plan);
    return pvi_job_run(&job, stream);
}

/* Not inlined: see base/fpenv.h. */
__attribute__((noinline)) static pv_status run(camera_call *camera, const pv_view *bytes,
                                               const char *packing, const pv_options *opt,
                                               pv_stream stream) {
    pvi_job job;
    PVI_TRY(pvi_find_packing(&camera->packing, packing));
    PVI_TRY(check_frame(camera->pixels, bytes));
    PVI_TRY(find_rows(camera, bytes));
    PVI_TRY(make_conversion(camera, opt, &job));
    PVI_TRY(measure_arrays(camera));
    if (pvi_call_is_empty(&camera->call)) {
        return PV_OK;
    }
    PVI_TRY(make_job(camera, &job));
    const int pixels_each = camera->packing->group_pixels;
    const int64_t full = camera->width / pixels_each;
    PVI_TRY(run_groups(&job, 0, full, pixels_each, stream));
    return run_groups(&job, full, 1, camera->width % pixels_each, stream);
}

static pv_status convert(bool packs, const pv_view *pixels, const pv_view *bytes,
                         const char *packing, const pv_options *opt, pv_stream stream) {
    camera_call camera = {.packs = packs, .pixels = pixels};
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = run(&camera, bytes, packing, opt, stream);
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_camera_unpack(const pv_view *pixels, const pv_view *bytes, const char *packing,
                           const pv_options *opt, pv_stream stream) {
    return convert(false, pixels, bytes, packing, opt, stream);
}

pv_status pv_camera_pack(const pv_view *bytes, const pv_view *pixels, const char *packing,
                         const pv_options *opt, pv_stream stream) {
    return convert(true, pixels, bytes, packing, opt, stream);
}
