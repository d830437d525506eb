/* How much pinned staging memory the library may keep for each GPU, and how that is divided into
 * slots, which are buffers of equal size. */
#ifndef PVI_MEMORY_STAGING_LIMIT_H
#define PVI_MEMORY_STAGING_LIMIT_H

#include <pitchview/status.h>

enum {
    PVI_MAX_SLOTS = 128
};

typedef struct pvi_staging_limit {
    int64_t slot_bytes;
    int32_t slot_count; /* From 4 to PVI_MAX_SLOTS. */
} pvi_staging_limit;

/* The limit that a value of PITCHVIEW_STAGING_BYTES sets; NULL or "" is the default. */
pv_status pvi_staging_limit_parse(pvi_staging_limit *limit, const char *text);

/* Gives this process's limit. The variable's first valid value stays in force. */
pv_status pvi_staging_limit_get(pvi_staging_limit *limit);

#endif
