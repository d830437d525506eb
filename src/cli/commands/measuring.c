/* Readies a tile for pv_measure(), which takes real values and counts Inf among them. */
#include "cli/commands/measuring.h"

#include "cli/stream/array.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>

static bool holds_missing(const request *req, pv_dtype dtype) {
    const pv_view to = {.dtype = PV_F64, .rank = 1};
    const pv_view from = {.dtype = pv_dtype_component(dtype), .rank = 1};
    const pv_options options = {.flags = PV_MISSING, .missing = req->options.missing};
    return req->missing.dtype != 0 && pv_convert(&to, &from, &options, NULL) == PV_OK;
}

outcome check_holds_missing(const request *req, const element_type *type) {
    char name[PV_DTYPE_NAME_SIZE];
    if (req->missing.dtype == 0) {
        return DONE;
    }
    if (type->format && !type_has_codes(type)) {
        return MISUSE("--missing needs codes of one type, which %s does not have", type->format);
    }
    if (!pv_dtype_is_integer(type->dtype)) {
        return MISUSE("--missing is a code of an integer type, but the values are %s; a float "
                      "says no data with NaN",
                      type_text(type, name));
    }
    /* The library has only the number's bits, and takes them as unsigned for `u64` alone. */
    const bool is_u64 = (pv_dtype_component(type->dtype) & ~(pv_dtype)PV_BE) == PV_U64;
    if (holds_missing(req, type->dtype) &&
        (req->options.missing >= 0 || is_u64 == (req->missing.dtype == PV_U64))) {
        return DONE;
    }
    const bool negative = req->missing.dtype == PV_I64 && req->options.missing < 0;
    return MISUSE("--missing is %s%" PRIu64 ", which %s cannot hold", negative ? "-" : "",
                  negative ? 0 - req->missing.bits : req->missing.bits, type_text(type, name));
}

pv_options options_for_reading(const request *req, pv_dtype dtype) {
    const bool holds = holds_missing(req, dtype);
    return (pv_options){.threads = req->options.threads,
                        .flags = holds ? PV_MISSING : 0,
                        .missing = holds ? req->options.missing : 0};
}

pv_view component_view(const pv_view *elements, int component) {
    pv_view part = *elements;
    part.dtype = pv_dtype_component(elements->dtype);
    const int bit = part.bit_offset + component * pv_dtype_bits(part.dtype);
    part.data = (uint8_t *)part.data + bit / 8;
    part.bit_offset = (uint8_t)(bit % 8);
    return part;
}

/* x * 0 + x is NaN for an infinite x, and otherwise x. */
outcome drop_infinities(pv_view *values, pv_buffer *scratch, const request *req) {
    const pv_view given = *values;
    const pv_options options = {
        .scale = PV_VALUE(0), .offset = PV_ARRAY(&given), .threads = req->options.threads};
    TRY(scratch_array(values, scratch, ON_CPU, standard_type(given.dtype), given.rank,
                      given.extent));
    return check_data(pv_promote(values, &given, &options, NULL), NULL);
}
