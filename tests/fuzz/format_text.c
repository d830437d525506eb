/* Any text as a format: it is refused with a message, or it gives a format whose values go there
 * and back. The row is just as long as the library asks, so a stray access shows. */
#include <pitchview/pitchview.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void go_there_and_back(const char *format, const pv_format_info *info, size_t seed) {
    const int64_t count =
        info->flags & PV_FORMAT_SCALED ? info->group_values : 1 + (int64_t)seed % 150;
    int64_t size_bytes = 0;
    require(pv_format_row_bytes(format, count, &size_bytes) == PV_OK);
    uint8_t *bytes = malloc((size_t)size_bytes);
    uint8_t *again = malloc((size_t)size_bytes);
    double *values = malloc((size_t)count * sizeof *values);
    require(bytes && again && values);
    for (int64_t i = 0; i < size_bytes; i++) {
        bytes[i] = again[i] = (uint8_t)((seed + (size_t)i) * 0x9e3779b1U >> 11);
    }
    pv_view row, wide;
    require(pv_view_dense(&row, bytes, PV_U8, PV_HOST, 1, &size_bytes) == PV_OK);
    require(pv_view_dense(&wide, values, PV_F64, PV_HOST, 1, &count) == PV_OK);
    require(pv_decode(&wide, &row, format, NULL, NULL) == PV_OK);
    if (info->flags & PV_FORMAT_PLAIN) {
        /* With no gaps, the values alone give back each whole group. */
        const int64_t whole = count / info->group_values * info->group_bytes;
        memset(again, 0, info->flags & PV_FORMAT_HAS_GAPS ? 0 : (size_t)whole);
        row.data = again;
        require(pv_encode(&row, &wide, format, NULL, NULL) == PV_OK);
        require(memcmp(bytes, again, (size_t)size_bytes) == 0);
    }
    free(bytes);
    free(again);
    free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    require(text != NULL);
    memcpy(text, data, size);
    pv_format_info info;
    const pv_status status = pv_format_describe(&info, text);
    if (status == PV_OK) {
        require(info.group_bytes >= 1 && info.group_bytes <= 256 &&
                pv_dtype_bits(info.value_dtype) <= 32);
        go_there_and_back(text, &info, size);
    } else {
        require(status == PV_ERR_TYPE && strstr(pv_last_error(), "record"));
    }
    free(text);
    return 0;
}
