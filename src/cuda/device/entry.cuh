/* The entry points of a kernel: one that takes its arguments from the launch, and one that takes
 * them from a batch's table. A kernel is a type with
 * - Args, its arguments;
 * - resident_blocks, the thread blocks that should fit a multiprocessor, which limits registers;
 * - run(args, block, shared), which does the work of one thread block. */
#ifndef PVI_CUDA_DEVICE_ENTRY_CUH
#define PVI_CUDA_DEVICE_ENTRY_CUH

#include "cuda/device/arithmetic.cuh"
#include "cuda/device/batch_table.h"
#include "cuda/device/entry.h"
#include "cuda/device/thread_block.cuh"

namespace pvi {

/* Whether each entry of a batch has a single thread block of a kernel. */
template <class Kernel> constexpr bool has_long_blocks = false;

/* Turns a kernel into one that runs the jobs of a table: see batch_table.h. */
template <class Kernel> struct Batched {
    using Args = pvi_batch_args;
    /* Arguments in shared memory pass through registers, which a long loop then runs out of. */
    static constexpr int resident_blocks =
        Kernel::resident_blocks - (has_long_blocks<Kernel> ? 1 : 0);

    static PVI_DEVICE const uint8_t *in_table(const Args &args, uint32_t offset) {
        return args.table + uint64_t{offset} * PVI_TABLE_UNIT_BYTES;
    }

    static PVI_DEVICE uint64_t origin_of(const Args &args, uint32_t origin, uint32_t pair) {
        const uint8_t *address = origin == PVI_ORIGIN_SCRATCH ? args.scratch : nullptr;
        if (origin >= PVI_ORIGIN_PAIR_DST) {
            address = (origin == PVI_ORIGIN_PAIR_DST ? args.pairs.dst : args.pairs.src)[pair];
        }
        return reinterpret_cast<uintptr_t>(address);
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        allow_next_launch();
        uint32_t pair = block;
        const uint32_t number = take_digit(pair, args.entry_count);
        const Chunk words = load<Chunk>(in_table(args, args.entries + number));
        pvi_batch_entry entry;
        memcpy(&entry, &words, sizeof entry);
        const auto *binding =
            reinterpret_cast<const pvi_batch_binding *>(in_table(args, entry.binding));
        PerThread<uint32_t> origin;
        PerThread<uint64_t> value;
        for (const uint32_t thread : Threads()) {
            origin[thread] = thread < PVI_MAX_ADDRESSES ? binding->origin[thread] : 0;
            value[thread] = thread < PVI_MAX_ADDRESSES ? binding->value[thread] : 0;
            if (thread < entry.args_units) {
                store(shared + thread * sizeof(Chunk),
                      load<Chunk>(in_table(args, entry.args + thread)));
            }
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            if (origin[thread] != PVI_ORIGIN_UNUSED) {
                store(shared + args.addresses[thread],
                      value[thread] + origin_of(args, origin[thread], pair));
            }
        }
        barrier();
        using JobArgs = typename Kernel::Args;
        static_assert(sizeof(JobArgs) <= PVI_BLOCK_THREADS * sizeof(Chunk));
        const JobArgs &job = *reinterpret_cast<const JobArgs *>(shared);
        uint8_t *own = shared + PVI_BATCH_SHARED_BYTES(sizeof(JobArgs));
        if constexpr (has_long_blocks<Kernel>) {
            Kernel::run(job, entry.first_block, own);
        } else {
            PVI_NO_UNROLL
            for (uint32_t done = 0; done < entry.block_count; done++) {
                if (done != 0) {
                    barrier();
                }
                Kernel::run(*opaque_shared(&job), entry.first_block + done, own);
            }
        }
        if (block == 0) {
            await_previous_launch();
        }
    }
};

#if PVI_FOR_GPU

template <class Kernel>
constexpr int resident_blocks_of =
    Kernel::resident_blocks < most_resident_blocks ? Kernel::resident_blocks : most_resident_blocks;

template <class Kernel>
__global__ void __launch_bounds__(PVI_BLOCK_THREADS, resident_blocks_of<Kernel>)
    entry(const PVI_GRID_CONSTANT typename Kernel::Args args) {
    extern __shared__ __align__(128) Chunk shared_chunks[];
    Kernel::run(args, blockIdx.x, reinterpret_cast<uint8_t *>(shared_chunks));
}

template <class Kernel> const void *function_of() {
    return reinterpret_cast<const void *>(entry<Kernel>);
}

#else

template <class Kernel>
void run_on_host(const void *constants, const void *args, uint32_t block, uint8_t *shared) {
    launch_distance = reinterpret_cast<uintptr_t>(args) - reinterpret_cast<uintptr_t>(constants);
    Kernel::run(*static_cast<const typename Kernel::Args *>(constants), block, shared);
}

template <class Kernel> const void *function_of() {
    static constexpr pvi_host_kernel kernel = {run_on_host<Kernel>, sizeof(typename Kernel::Args),
                                               nullptr};
    return &kernel;
}

#endif

/* For a kernel that batches do not use. */
template <class Kernel> pvi_entry direct_entry() {
    static_assert(sizeof(typename Kernel::Args) <= PVI_MAX_ARGS_BYTES);
    return {function_of<Kernel>(), nullptr, nullptr, sizeof(typename Kernel::Args)};
}

template <class Kernel> pvi_entry both_entries() {
    pvi_entry found = direct_entry<Kernel>();
    found.batched = function_of<Batched<Kernel>>();
    return found;
}

template <class Kernel, class ForPairs> pvi_entry paired_entries() {
    pvi_entry found = direct_entry<Kernel>();
    found.paired = function_of<ForPairs>();
    return found;
}

/* Calls `find` with the one of `Widths` that equals `width`, as a compile-time constant. */
template <int... Widths, class Find> pvi_entry with_width(int width, Find find) {
    pvi_entry found = {};
    (void)((width == Widths && (found = find(std::integral_constant<int, Widths>{}), true)) || ...);
    return found;
}

} // namespace pvi

#endif
