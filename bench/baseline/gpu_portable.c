/* Without CUDA the only GPU is the tests' emulated one, whose memory the host can address. Its
 * times mean nothing, but it runs every other line of the benchmark. */
#include "baseline/gpu.h"

#include <string.h>

static const char *drain(pv_stream stream) {
    return pv_stream_sync(stream) == PV_OK ? NULL : pv_last_error();
}

const char *gpu_copy(void *to, const void *from, size_t bytes, pv_stream stream) {
    return gpu_copy_2d(to, bytes, from, bytes, bytes, 1, stream);
}

const char *gpu_copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, pv_stream stream) {
    const char *message = drain(stream);
    for (size_t row = 0; !message && row < rows; row++) {
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
    }
    return message;
}

const char *gpu_set(void *to, int byte, size_t bytes, pv_stream stream) {
    const char *message = drain(stream);
    if (!message) {
        memset(to, byte, bytes);
    }
    return message;
}

const char *gpu_launch_empty_kernel(pv_stream stream) {
    return drain(stream);
}

bool gpu_has_cub(void) {
    return false;
}

const char *gpu_copy_batched(gpu_copy_list *list, pv_stream stream) {
    (void)list;
    (void)stream;
    return "this build has no CUB";
}
