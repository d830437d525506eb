#include "formats/find.h"

#include "base/error.h"
#include "formats/record_text.h"

#include <inttypes.h>
#include <strings.h>

static const pvi_named_format *find_listed(const char *name) {
    for (int i = 0; name && i < pvi_named_format_count; i++) {
        /* The first test spares most of the calls. A listed name starts with a small letter. */
        const char *listed = pvi_named_formats[i].name;
        if ((name[0] | 0x20) == listed[0] && strcasecmp(name, listed) == 0) {
            return &pvi_named_formats[i];
        }
    }
    return NULL;
}

const pvi_named_format *pvi_find_named_format(const char *name) {
    const pvi_named_format *listed = find_listed(name);
    return listed ? listed : find_listed(pvi_camera_alias(name));
}

pv_status pvi_find_format(const pvi_named_format **format, pvi_record *record, const char *text) {
    static const pvi_named_format users = {.name = "record", .summary = "Integers in bit fields"};
    PVI_TRY(pvi_require(text, "format"));
    if (pvi_is_record_text(text)) {
        *format = &users;
        return pvi_parse_record(record, text);
    }
    const pvi_named_format *named = *format = pvi_find_named_format(text);
    if (!named) {
        return PVI_FAIL(
            PV_ERR_TYPE,
            "format is \"%.40s\"; use a name that pv_format_name() lists, such as raw10, "
            "v210 or q4_k, or a record such as record:2:u0-4,u5-15",
            text);
    }
    if (named->record) {
        PVI_TRY(pvi_parse_record(record, named->record));
        record->law = named->law;
    } else {
        memset(record, 0, offsetof(pvi_record, value));
        record->bytes = named->bytes;
        record->length = named->length;
        record->is_scaled = true;
        record->scaled = named->scaled;
    }
    record->is_unsplit = true;
    return PV_OK;
}

void pvi_format_fill_levels(float *levels, const pvi_named_format *format, int count) {
    const pvi_format_levels rule = format->levels;
    for (int code = 0; code < count; code++) {
        levels[code] = rule.listed ? rule.listed[code] : ((float)code - rule.zero) / rule.gain;
    }
}

pv_status pvi_format_row_bytes(const pvi_named_format *format, const pvi_record *record,
                               const char *noun, int64_t count, int64_t *bytes) {
    if (count < 0) {
        return PVI_FAIL(PV_ERR_SHAPE, "%s is %" PRId64 "; it must be 0 or more", noun, count);
    }
    if (record->is_scaled && count % record->length != 0) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "a row has %" PRId64 " values, but %s takes whole blocks of %d", count,
                        format->name, record->length);
    }
    int64_t most = 0;
    if (!pvi_mul_fits(pvi_ceil_div(count, record->length), record->bytes, &most)) {
        return PVI_FAIL(PV_ERR_RANGE, "%s is %" PRId64 "; a row's bytes must fit int64_t", noun,
                        count);
    }
    *bytes = pvi_record_row_bytes(record, count);
    return PV_OK;
}

pv_dtype pvi_record_common_type(const pvi_record *record) {
    if (record->is_scaled || record->law != PVI_LINEAR) {
        return record->is_scaled ? PV_F32 : PV_I16;
    }
    const pvi_record_value *first = record->value;
    for (const pvi_record_value *value = first; value < first + record->length; value++) {
        if (value->bits != first->bits || value->is_signed != first->is_signed) {
            return 0;
        }
    }
    return first->is_signed ? pv_int(first->bits) : pv_uint(first->bits);
}

int pvi_record_widest(const pvi_record *record, bool *is_signed) {
    int widest[2] = {0, 0};
    for (const pvi_record_value *value = record->value; value < record->value + record->length;
         value++) {
        widest[value->is_signed] = (int)pvi_max(widest[value->is_signed], value->bits);
    }
    *is_signed = widest[1] > 0;
    return (int)pvi_max(widest[0] + *is_signed, widest[1]);
}
