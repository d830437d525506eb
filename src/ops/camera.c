/* The public calls that pack and unpack camera frames. They are pv_decode() and pv_encode() for
 * five formats, under the stricter rules of camera.h. */
#include "base/fpenv.h"
#include "formats/find.h"
#include "ops/call.h"

#include <pitchview/camera.h>

#include <inttypes.h>
#include <strings.h>

static pv_status find_packing(const pvi_named_format **format, pvi_record *record,
                              const char *name) {
    static const char *const packings[] = {"raw10", "raw12", "raw14", "mono10packed",
                                           "mono12packed"};
    PVI_TRY(pvi_require(name, "packing"));
    for (size_t i = 0; i < sizeof packings / sizeof packings[0]; i++) {
        if (strcasecmp(name, packings[i]) == 0) {
            return pvi_find_format(format, record, name);
        }
    }
    return PVI_FAIL(PV_ERR_TYPE,
                    "packing is \"%.40s\"; use raw10, raw12, raw14, mono10packed or mono12packed, "
                    "or pv_decode() and pv_encode() for other formats",
                    name);
}

pv_status pv_camera_row_bytes(const char *packing, int64_t width, int64_t *row_bytes,
                              int32_t *pixel_bits) {
    const pvi_named_format *format;
    pvi_record record;
    int64_t size_bytes;
    PVI_TRY(find_packing(&format, &record, packing));
    PVI_TRY(pvi_format_row_bytes(format, &record, "width", width, &size_bytes));
    if (row_bytes) {
        *row_bytes = size_bytes;
    }
    if (pixel_bits) {
        *pixel_bits = record.value[0].bits;
    }
    return PV_OK;
}

static pv_status check_blocks(const pv_job *request, const pv_view *pixels, int group) {
    const pvi_call call = {.opt = request->opt};
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): making the job has checked it
    const int last = pixels->rank - 1;
    for (int which = 0; call.opt && which < PVI_PARAM_COUNT; which++) {
        const pv_param *param = pvi_call_param(&call, which);
        const int64_t block = pvi_max(param->block[last], 1);
        if (param->kind == PV_PARAM_VIEW && param->view->rank > 0 &&
            param->view->extent[last] > 1 && block % group != 0 && group % block != 0) {
            return PVI_FAIL(PV_ERR_SHAPE,
                            "%s has block size %" PRId64 " along the row; for %s it must divide "
                            "%d or be a multiple of it",
                            pvi_param_name(which), block, request->format, group);
        }
    }
    return PV_OK;
}

static pv_status run(const pv_job *request, const char *name, pv_stream stream) {
    const pv_view *pixels = request->op == PV_OP_ENCODE ? request->src : request->dst;
    const pvi_named_format *format;
    pvi_job job;
    PVI_TRY(find_packing(&format, &job.record, request->format));
    if (pixels && pv_dtype_is_complex(pixels->dtype)) {
        char type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "pixels is %s; it must be real",
                        pv_dtype_name(pixels->dtype, type));
    }
    PVI_TRY(pvi_make_format_job(&job, request, &(pvi_format_names){name, "pixels"}));
    PVI_TRY(check_blocks(request, pixels, job.record.length));
    if (pvi_job_is_empty(&job)) {
        return PV_OK;
    }
    return job.overlaps
               ? PVI_FAIL(PV_ERR_ARGUMENT,
                          "the output of %s overlaps an input; give it memory of its own", name)
               : pvi_job_run(&job, stream);
}

static pv_status convert(pv_op op, const pv_view *dst, const pv_view *src, const char *packing,
                         const pv_options *opt, pv_stream stream) {
    const pv_job request = {.op = op, .dst = dst, .src = src, .opt = opt, .format = packing};
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status =
        run(&request, op == PV_OP_ENCODE ? "pv_camera_pack" : "pv_camera_unpack", stream);
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_camera_unpack(const pv_view *pixels, const pv_view *bytes, const char *packing,
                           const pv_options *opt, pv_stream stream) {
    return convert(PV_OP_DECODE, pixels, bytes, packing, opt, stream);
}

pv_status pv_camera_pack(const pv_view *bytes, const pv_view *pixels, const char *packing,
                         const pv_options *opt, pv_stream stream) {
    return convert(PV_OP_ENCODE, bytes, pixels, packing, opt, stream);
}
