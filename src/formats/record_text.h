/* Reads a record from its text: record:BYTES:VALUE,VALUE,... */
#ifndef PVI_FORMATS_RECORD_TEXT_H
#define PVI_FORMATS_RECORD_TEXT_H

#include "codec/record.h"

#include <pitchview/status.h>

/* Whether a text starts as a record does, and so is no name. */
bool pvi_is_record_text(const char *text);

/* Sets the layout from such a text, and zeroes the members that depend on a call. Ranges that
 * continue each other become one field. */
pv_status pvi_parse_record(pvi_record *record, const char *text);

#endif
