/* The public calls that decode, encode and describe formats. */
#include "base/fpenv.h"
#include "formats/find.h"
#include "ops/call.h"

#include <pitchview/formats.h>

static pv_status run(const pv_job *request, pv_stream stream) {
    pvi_job job;
    const pvi_fpenv saved = pvi_fpenv_enter();
    pv_status status = pvi_make_format_job(&job, request, NULL);
    if (status == PV_OK && !pvi_job_is_empty(&job)) {
        status = pvi_job_run(&job, stream);
    }
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_decode(const pv_view *values, const pv_view *bytes, const char *format,
                    const pv_options *opt, pv_stream stream) {
    return run(
        &(pv_job){.op = PV_OP_DECODE, .dst = values, .src = bytes, .opt = opt, .format = format},
        stream);
}

pv_status pv_encode(const pv_view *bytes, const pv_view *values, const char *format,
                    const pv_options *opt, pv_stream stream) {
    return run(
        &(pv_job){.op = PV_OP_ENCODE, .dst = bytes, .src = values, .opt = opt, .format = format},
        stream);
}

pv_status pv_format_row_bytes(const char *format, int64_t count, int64_t *bytes) {
    const pvi_named_format *found;
    pvi_record record;
    PVI_TRY(pvi_require(bytes, "bytes"));
    PVI_TRY(pvi_find_format(&found, &record, format));
    return pvi_format_row_bytes(found, &record, "count", count, bytes);
}

static pv_dtype widest_lane_type(const pvi_record *record) {
    bool is_signed = false;
    const int bits = pvi_lane_bits_for(pvi_record_widest(record, &is_signed));
    return is_signed ? pv_int(bits) : pv_uint(bits);
}

pv_status pv_format_describe(pv_format_info *info, const char *format) {
    const pvi_named_format *found;
    pvi_record record;
    PVI_TRY(pvi_require(info, "info"));
    PVI_TRY(pvi_find_format(&found, &record, format));
    const bool has_levels = pvi_format_has_levels(found);
    const bool is_plain = !record.is_scaled && !has_levels && record.law == PVI_LINEAR;
    const pv_dtype common = has_levels ? PV_F32 : pvi_record_common_type(&record);
    *info = (pv_format_info){
        .name = found->name,
        .summary = found->summary,
        .group_bytes = record.bytes,
        .group_values = record.length,
        .dtype = is_plain ? widest_lane_type(&record) : common,
        .value_dtype = common,
        .flags = (pvi_format_encodes(found) ? PV_FORMAT_ENCODES : 0) |
                 (is_plain ? PV_FORMAT_PLAIN : 0) | (record.is_scaled ? PV_FORMAT_SCALED : 0) |
                 (record.has_gaps ? PV_FORMAT_HAS_GAPS : 0),
    };
    return PV_OK;
}

const char *pv_format_name(int32_t index) {
    return index >= 0 && index < pvi_named_format_count ? pvi_named_formats[index].name : NULL;
}
