/* The emulated kernel launch. A kernel runs on the host, one thread block after another. Within a
 * thread block, the code between two barriers runs for one thread after another. */
#include "base/fpenv.h"
#include "cuda/device/entry.h"
#include "emulator/state.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    PLAIN_SHARED_BYTES = 48 * 1024,
    SHARED_ALIGN_BYTES = 128,
    KERNEL_STACK_BYTES = 4 << 20
};

typedef struct queued_kernel {
    const pvi_host_kernel *kernel;
    uint32_t blocks;
    uint32_t shared_bytes;
    max_align_t args[];
} queued_kernel;

/* The last kernel that each thread gave more shared memory, and how much. */
static _Thread_local const void *raised_function;
static _Thread_local size_t raised_bytes;

static void *run_blocks(void *arguments) {
    const queued_kernel *queued = arguments;
    const pvi_host_kernel *kernel = queued->kernel;
    /* Of the exact size, so that AddressSanitizer sees an access past it. */
    void *shared = NULL;
    if (posix_memalign(&shared, SHARED_ALIGN_BYTES, queued->shared_bytes) != 0) {
        abort();
    }
    const pvi_fpenv saved = pvi_fpenv_enter();
    /* The last thread block goes first: no kernel may count on an order, and this is the less
     * natural one. */
    for (uint32_t block = queued->blocks; block-- > 0;) {
        memset(shared, 0xA5, queued->shared_bytes);
        kernel->run_block(kernel->constants ? kernel->constants : queued->args, queued->args, block,
                          shared);
    }
    pvi_fpenv_leave(saved);
    free(shared);
    return NULL;
}

/* A kernel holds the registers of 256 threads in its frame. It gets a thread of its own, so that,
 * as on a GPU, it takes none of the stack of the thread that waits for it. */
static void run_kernel(const void *arguments) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstacksize(&attributes, KERNEL_STACK_BYTES) != 0 ||
        pthread_create(&thread, &attributes, run_blocks, (void *)arguments) != 0 ||
        pthread_join(thread, NULL) != 0) {
        abort();
    }
    (void)pthread_attr_destroy(&attributes);
}

cudaError_t cudaFuncSetAttribute(const void *function, int attribute, int value) {
    if (pve_enter(0) && attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        raised_function = function;
        raised_bytes = (size_t)value;
    }
    return pve_leave(cudaSuccess);
}

static cudaError_t queue_kernel(const queued_kernel *head, const void *args, cudaStream_t stream) {
    const size_t most_shared = head->kernel == raised_function ? raised_bytes : PLAIN_SHARED_BYTES;
    if (stream->device != pve_device) {
        return cudaErrorInvalidResourceHandle;
    }
    if (!head->kernel || head->blocks == 0 || head->shared_bytes > most_shared) {
        return cudaErrorInvalidValue;
    }
    const size_t size = sizeof *head + head->kernel->args_bytes;
    queued_kernel *queued = pve_new(size);
    memcpy(queued, head, sizeof *head);
    memcpy(queued->args, args, head->kernel->args_bytes);
    pve_counted.kernels++;
    pve_counted.compiled_kernels += head->kernel->constants != NULL;
    (void)pve_enqueue(stream, run_kernel, queued, size);
    free(queued);
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **args,
                             size_t shared_bytes, cudaStream_t stream) {
    (void)block;
    const queued_kernel head = {function, grid.x, (uint32_t)shared_bytes};
    return pve_leave(pve_enter(0) ? queue_kernel(&head, args[0], pve_stream(stream)) : cudaSuccess);
}

/* Launches that may overlap run one after the other here. */
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                void **args) {
    return cudaLaunchKernel(function, config->gridDim, config->blockDim, args,
                            config->dynamicSmemBytes, config->stream);
}
