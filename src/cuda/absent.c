/* Answers for the GPU back end in a build without CUDA. */
#include <pitchview/device.h>

int32_t pv_device_count(void) {
    return 0;
}
