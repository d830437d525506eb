/* Growing, appending to and freeing a pvi_bytes. */
#include "base/bytes.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

pv_status pvi_bytes_reserve(pvi_bytes *bytes, size_t more) {
    if (more <= bytes->capacity - bytes->size) {
        return PV_OK;
    }
    const size_t needed = bytes->size + more;
    const size_t capacity = needed > 2 * bytes->capacity ? needed : 2 * bytes->capacity;
    uint8_t *data = needed < more ? NULL : realloc(bytes->data, capacity);
    if (!data) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for %zu bytes", capacity);
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return PV_OK;
}

pv_status pvi_bytes_append(pvi_bytes *bytes, const void *data, size_t size) {
    if (size > 0) {
        PVI_TRY(pvi_bytes_reserve(bytes, size));
        memcpy(bytes->data + bytes->size, data, size);
        bytes->size += size;
    }
    return PV_OK;
}

void pvi_bytes_free(pvi_bytes *bytes) {
    free(bytes->data);
    *bytes = (pvi_bytes){0};
}
