/* Cuts a copy where either of its sides passes from one range into the next. */
#include "transfer/ranges.h"

#include "base/error.h"
#include "base/integers.h"

/* How many of the rows end before the range does in which the first one starts. */
static int64_t rows_that_fit(const pvi_pitched_copy *rows, int64_t room_bytes, int64_t pitch) {
    if (room_bytes < rows->row_bytes) {
        return 0;
    }
    return rows->count == 1 ? 1 : pvi_min((room_bytes - rows->row_bytes) / pitch + 1, rows->count);
}

static pv_status copy_row_in_parts(const pvi_pitched_copy *rows, pv_stream stream) {
    pvi_pitched_copy part = {.count = 1};
    for (int64_t done = 0; done < rows->row_bytes; done += part.row_bytes) {
        part.dst = (uint8_t *)rows->dst + done;
        part.src = (const uint8_t *)rows->src + done;
        part.row_bytes = pvi_min(rows->row_bytes - done, pvi_min(pvi_cuda_bytes_to_end(part.dst),
                                                                 pvi_cuda_bytes_to_end(part.src)));
        PVI_TRY(pvi_cuda_copy(&part, stream));
    }
    return PV_OK;
}

pv_status pvi_copy_rows(const pvi_pitched_copy *rows, pv_stream stream) {
    pvi_pitched_copy part = *rows;
    for (int64_t done = 0; done < rows->count; done += pvi_max(part.count, 1)) {
        part.dst = (uint8_t *)rows->dst + done * rows->dst_pitch;
        part.src = (const uint8_t *)rows->src + done * rows->src_pitch;
        part.count = rows->count - done;
        part.count = pvi_min(rows_that_fit(&part, pvi_cuda_bytes_to_end(part.dst), part.dst_pitch),
                             rows_that_fit(&part, pvi_cuda_bytes_to_end(part.src), part.src_pitch));
        PVI_TRY(part.count > 0 ? pvi_cuda_copy(&part, stream) : copy_row_in_parts(&part, stream));
    }
    return PV_OK;
}
