/* Reads PITCHVIEW_STAGING_BYTES, and divides that much memory into slots. */
#include "memory/staging_limit.h"

#include "base/error.h"
#include "base/integers.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    DEFAULT_BYTES = 256 << 20,
    /* A slot of this size takes long enough over PCIe to hide a launch, and long enough on the CPU
     * to be worth threads. */
    MAX_SLOT_BYTES = 8 << 20,
    MIN_SLOT_BYTES = 4096,
    MIN_SLOTS = 4
};

/* Parses a number of bytes, with an optional K, M or G. Other text gives -1. */
static int64_t parse_size(const char *text) {
    static const char units[] = "KMG";
    char *end;
    int64_t bytes = strtoll(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        end++;
        if (!pvi_mul_fits(bytes, (int64_t)1024 << 10 * (unit - units), &bytes)) {
            return -1;
        }
    }
    return *end ? -1 : bytes;
}

pv_status pvi_staging_limit_parse(pvi_staging_limit *limit, const char *text) {
    const int64_t bytes = text && *text ? parse_size(text) : DEFAULT_BYTES;
    if (bytes < (int64_t)MIN_SLOTS * MIN_SLOT_BYTES) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "PITCHVIEW_STAGING_BYTES is '%s'; it must be a size of 16K or more, such "
                        "as 65536 or 64M",
                        text);
    }
    const int64_t slot_bytes = pvi_min(bytes / MIN_SLOTS, MAX_SLOT_BYTES);
    limit->slot_bytes = slot_bytes - slot_bytes % MIN_SLOT_BYTES;
    limit->slot_count = (int32_t)pvi_min(bytes / limit->slot_bytes, PVI_MAX_SLOTS);
    return PV_OK;
}

pv_status pvi_staging_limit_get(pvi_staging_limit *limit) {
    /* Both numbers share one word, so that they are set together. */
    static _Atomic int64_t in_force;
    int64_t word = atomic_load(&in_force);
    if (word == 0) {
        PVI_TRY(pvi_staging_limit_parse(limit, getenv("PITCHVIEW_STAGING_BYTES")));
        (void)atomic_compare_exchange_strong(&in_force, &word,
                                             limit->slot_bytes << 32 | limit->slot_count);
        word = atomic_load(&in_force);
    }
    *limit = (pvi_staging_limit){word >> 32, (int32_t)(word & INT32_MAX)};
    return PV_OK;
}
