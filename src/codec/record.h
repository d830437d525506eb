/* A record is a few bytes that hold a few values. A plain record's values are integers, each made
 * of bit fields; a scaled record's are codes times scales, as codec/scaled.h has them. Bit 0 is the
 * low bit of byte 0.
 *
 * A back end moves values between a record and *lanes*: little-endian words of one size. An
 * ordinary conversion takes them on from there, or brings them there. */
#ifndef PVI_CODEC_RECORD_H
#define PVI_CODEC_RECORD_H

#include "codec/scaled.h"

enum {
    PVI_MAX_RECORD_BYTES = 256,
    PVI_MAX_RECORD_VALUES = 64,
    PVI_MAX_VALUE_BITS = 32,
    PVI_MAX_VALUE_FIELDS = 4
};

/* So many bits of a record, from `first`, are those of a value from `shift` up. */
typedef struct pvi_field {
    uint16_t first;
    uint8_t bits;
    uint8_t shift;
} pvi_field;

typedef struct pvi_record_value {
    pvi_field field[PVI_MAX_VALUE_FIELDS]; /* The most significant comes first. */
    uint16_t field_count;
    uint8_t bits;
    bool is_signed;
} pvi_record_value;

/* A law turns a record's code into a 16-bit sample: see codec/g711.h. */
enum pvi_law {
    PVI_LINEAR,
    PVI_MU_LAW,
    PVI_A_LAW
};

/* It has no padding, so two records are equal if their first pvi_record_size() bytes are. */
typedef struct pvi_record {
    uint16_t bytes;
    uint16_t length; /* How many values it has. */
    uint8_t lane_bytes;
    uint8_t law;
    bool is_scaled;
    bool has_gaps;   /* Some bits belong to no value. */
    bool is_unsplit; /* A row takes all of its last record, however few values that holds. */

    /* Unless a record is mixed, its values all have the conversion's own type, and a lane holds a
     * code of that. Otherwise the conversion's type is the whole lane. Decoding then extends each
     * value's sign, and encoding saturates each value and counts those that it changes. */
    bool is_mixed;
    bool has_signed_lanes;
    bool is_symmetric; /* As PV_SYMMETRIC. */

    /* Where clipped values are counted: whether the conversion counts too, and if so whether the
     * lanes that hold their type's largest magnitude are those that it has counted. */
    bool conversion_counts;
    bool skips_limits;

    union {
        pvi_scaled_layout scaled;
        pvi_record_value value[PVI_MAX_RECORD_VALUES];
    };
} pvi_record;

#ifndef __CUDACC_RTC__

#include <stddef.h>

static inline size_t pvi_record_size(const pvi_record *record) {
    return offsetof(pvi_record, value) +
           (record->is_scaled ? sizeof record->scaled : record->length * sizeof record->value[0]);
}

/* The bytes that a row of `count` values takes. They must fit the result. */
static inline int64_t pvi_record_row_bytes(const pvi_record *record, int64_t count) {
    const int64_t rest = count % record->length;
    int64_t end_bit = rest > 0 && record->is_unsplit ? 8 * record->bytes : 0;
    for (int64_t k = 0; k < rest && !record->is_unsplit; k++) {
        const pvi_record_value *value = &record->value[k];
        for (int i = 0; i < value->field_count; i++) {
            end_bit = pvi_max(end_bit, value->field[i].first + value->field[i].bits);
        }
    }
    return count / record->length * record->bytes + (end_bit + 7) / 8;
}

/* The range to which a mixed record saturates one of its values. */

static inline int64_t pvi_value_high(const pvi_record_value *value) {
    return (int64_t)pvi_mask(value->bits - value->is_signed);
}

static inline int64_t pvi_value_low(const pvi_record *record, const pvi_record_value *value) {
    const int64_t last_place = (int64_t)1 << value->field[value->field_count - 1].shift;
    return value->is_signed ? -pvi_value_high(value) - 1 + (record->is_symmetric ? last_place : 0)
                            : 0;
}

#endif

#endif
