/* Runs a kernel on the host: block after block, and in each phase thread after thread. */
#include "cuda/device/entry.cuh"
#include "cuda/runtime/runtime.h"
#include "emulator/emulator.h"

#include <stdlib.h>

namespace {

struct Launch {
    pvi::BlockFunction function;
    uint32_t blocks;
    uint32_t shared_bytes;
    alignas(16) uint8_t args[pvi::most_argument_bytes];
};

void run_blocks(const void *arguments) {
    Launch launch;
    memcpy(&launch, arguments, sizeof launch);
    /* Of the exact size, so that AddressSanitizer sees an access past it. */
    void *shared = nullptr;
    if (launch.blocks == 0 ||
        posix_memalign(&shared, sizeof(pvi::Chunk), launch.shared_bytes) != 0) {
        abort();
    }
    /* Last block first: no kernel may count on an order, and this is the less natural one. */
    for (uint32_t block = launch.blocks; block-- > 0;) {
        memset(shared, 0xA5, launch.shared_bytes);
        launch.function(launch.args, block, static_cast<uint8_t *>(shared));
    }
    free(shared);
}

} // namespace

pv_status pvi::emulate(BlockFunction function, const void *args, size_t args_bytes, uint32_t blocks,
                       uint32_t shared_bytes, pv_stream stream) {
    Launch launch = {function, blocks, shared_bytes, {}};
    memcpy(launch.args, args, args_bytes);
    return pvi_cuda_check(pve_launch(stream, run_blocks, &launch, sizeof launch),
                          "launching a kernel");
}
