/* From the text that a user gives to a format, and the facts that follow from its record. */
#ifndef PVI_FORMATS_FIND_H
#define PVI_FORMATS_FIND_H

#include "formats/table.h"

#include <pitchview/dtype.h>

/* Returns the row of a name or an alias, in any letter case; or NULL. */
const pvi_named_format *pvi_find_named_format(const char *name);

/* Sets the record of a name, or of a record's text. `*format` becomes its row, or one that stands
 * for all the records of users. */
pv_status pvi_find_format(const pvi_named_format **format, pvi_record *record, const char *text);

static inline bool pvi_format_has_levels(const pvi_named_format *format) {
    return format->levels.listed || format->levels.gain != 0;
}

static inline bool pvi_format_encodes(const pvi_named_format *format) {
    return format->length == 0 || format->scaled.rule != PVI_NO_RULE;
}

/* The bits of the narrowest lane that holds so many. */
static inline int pvi_lane_bits_for(int bits) {
    return bits <= 8 ? 8 : 2 << pvi_log2(bits - 1);
}

/* Writes the levels of a format that has some. */
void pvi_format_fill_levels(float *levels, const pvi_named_format *format, int count);

/* As pvi_record_row_bytes(), for any count. `noun` is what a message calls that. */
pv_status pvi_format_row_bytes(const pvi_named_format *format, const pvi_record *record,
                               const char *noun, int64_t count, int64_t *bytes);

/* The type that all the values of a record have, with its scales or its law applied; or 0 if they
 * differ. */
pv_dtype pvi_record_common_type(const pvi_record *record);

/* The bits that an integer needs to hold each value of a plain record. It sets whether that has a
 * sign. */
int pvi_record_widest(const pvi_record *record, bool *is_signed);

#endif
