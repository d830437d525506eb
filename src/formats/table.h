/* The named formats. Each is a row of a table, and none has code of its own. */
#ifndef PVI_FORMATS_TABLE_H
#define PVI_FORMATS_TABLE_H

#include "codec/record.h"

/* Levels that are listed, or else (code - zero) / gain. There are none if both are absent. */
typedef struct pvi_format_levels {
    const float *listed;
    float zero;
    float gain;
} pvi_format_levels;

typedef struct pvi_named_format {
    const char *name;
    const char *summary;

    /* A plain record as a user would write it, with its levels or its law. */
    const char *record;
    pvi_format_levels levels;
    uint8_t law;

    /* Or a scaled record, if that is NULL. */
    uint16_t bytes;
    uint16_t length;
    pvi_scaled_layout scaled;
} pvi_named_format;

extern const pvi_named_format pvi_named_formats[];
extern const int pvi_named_format_count;

/* Returns the table's name for one of GenICam's, V4L2's or libcamera's, or else NULL. */
const char *pvi_camera_alias(const char *name);

#endif
