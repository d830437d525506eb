/* The emulated calls that load compiled kernels. */
#include "emulator/cubin.h"
#include "emulator/state.h"

#include <stdlib.h>

struct CUlib_st {
    pvi_host_kernel kernel;
    pve_cubin cubin;
};

/* Real machine code cannot run here, so a test that wants compiled kernels names the stand-in. */
__attribute__((constructor)) static void hide_nvrtc(void) {
    (void)setenv("PITCHVIEW_NVRTC", "none", 0);
}

static const pvi_host_kernel *built_in(const char *instance) {
    static const char *const names[PVI_KERNEL_FAMILIES] = {
        [PVI_KERNEL_ROWS] = "RowsKernel",
        [PVI_KERNEL_LOOKUP] = "LookupKernel",
        [PVI_KERNEL_ANY_ROWS] = "AnyRowsKernel",
        [PVI_KERNEL_TILE_F32] = "TileKernelF32",
        [PVI_KERNEL_TILE_F64] = "TileKernelF64",
        [PVI_KERNEL_FUSED_SHORT] = "ShortSpansKernel",
        [PVI_KERNEL_DECODE_PLAIN] = "DecodePlainKernel",
        [PVI_KERNEL_ENCODE_PLAIN] = "EncodePlainKernel",
        [PVI_KERNEL_DECODE_SCALED] = "DecodeScaledKernel",
        [PVI_KERNEL_ENCODE_SCALED] = "EncodeScaledKernel",
        [PVI_KERNEL_FUSED_LONG] = "LongSpansKernel"};
    const size_t length = strcspn(instance, "<");
    char *next = (char *)instance + length;
    pvi_kernel kernel = {0};
    kernel.from_bits = *next == '<' ? (uint8_t)strtol(next + 1, &next, 10) : 0;
    kernel.to_bits = *next == ',' ? (uint8_t)strtol(next + 1, &next, 10) : 0;
    for (; kernel.family < PVI_KERNEL_FAMILIES; kernel.family++) {
        if (names[kernel.family] && strncmp(instance, names[kernel.family], length) == 0) {
            return pvi_entry_of(kernel).direct;
        }
    }
    abort();
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, void *jit_options,
                                void *jit_values, unsigned jit_count, void *options, void *values,
                                unsigned count) {
    (void)jit_options, (void)jit_values, (void)jit_count, (void)options, (void)values, (void)count;
    if (pve_enter(PVE_ALLOCATES)) {
        struct CUlib_st *loaded = *library = pve_new(sizeof *loaded);
        memcpy(&loaded->cubin, code, sizeof loaded->cubin);
        const pvi_host_kernel *compiled = loaded->cubin.compiled;
        loaded->kernel = compiled ? *compiled : *built_in(loaded->cubin.instance);
        loaded->kernel.constants = loaded->cubin.words;
        pve_counted.modules++;
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    (void)name;
    if (pve_enter(0)) {
        *kernel = (cudaKernel_t)&library->kernel;
    }
    return pve_leave(cudaSuccess);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
    (void)function;
    if (pve_enter(PVE_ALLOCATES)) {
        attributes->ptxVersion = 90;
    }
    return pve_leave(cudaSuccess);
}

/* Work that still has the kernel then reads freed memory, which AddressSanitizer reports. */
cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    if (pve_enter(PVE_DESTROYS | PVE_WAITS)) {
        free(library);
        pve_counted.modules--;
    }
    return pve_leave(cudaSuccess);
}
