/* pitchview info: what this build can use on this machine. */
#include "cli/commands/commands.h"

#include <stdio.h>

static void print_compiler(int32_t device) {
    int32_t major = 0;
    int32_t minor = 0;
    printf(device < 0 ? "compiled kernels: " : "compiled kernels on cuda:%d: ", device);
    if (pv_nvrtc_version(&major, &minor, device) == PV_OK) {
        printf("yes, by NVRTC %d.%d\n", major, minor);
    } else {
        printf("no (%s)\n", pv_last_error());
    }
}

void print_info(void) {
    printf("pitchview %s\ninstruction set: %s\nGPU platform: %s\n", pv_version(), pv_isa(),
           pv_gpu_platform());
#ifdef PITCHVIEW_HAS_PNG
    puts("PNG: yes");
#else
    puts("PNG: no, built without libpng");
#endif
#ifdef PITCHVIEW_HAS_JSON
    puts("safetensors: yes");
#else
    puts("safetensors: no, built without json-c");
#endif
    const int32_t count = pv_device_count();
    /* With no GPU, asking for the first one gives the reason. */
    for (int32_t device = 0; device == 0 || device < count; device++) {
        pv_device_info gpu;
        if (pv_device_describe(&gpu, device) != PV_OK) {
            printf("GPUs: %s (%s)\n", count == 0 ? "none" : "error", pv_last_error());
        } else {
            printf("GPU cuda:%d: %s, %.1f GiB, compute capability %d.%d\n", device, gpu.name,
                   (double)gpu.memory_bytes / (1 << 30), gpu.compute_major, gpu.compute_minor);
        }
    }
    for (int32_t device = count == 0 ? -1 : 0; device < count; device++) {
        print_compiler(device);
    }
}
