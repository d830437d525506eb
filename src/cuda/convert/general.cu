/* The general kernel, which takes any plan: it calls the scalar reference on each component. It
 * serves small jobs, and those that the faster kernels decline. */
#include "cuda/convert/general.h"
#include "cuda/device/entry.cuh"

namespace pvi {

struct GeneralKernel {
    using Args = pvi_general_args;
    static constexpr int resident_blocks = 4;

    /* Converts one thread's components, and returns how many were clipped. */
    static PVI_DEVICE uint32_t convert_run(const Args &args, uint32_t run) {
        uint32_t number = run * args.run_length;
        uint32_t left = lesser(args.run_length, args.components - number);
        int64_t index[PVI_MAX_AXES] = {};
        for (int axis = 0; axis < args.plan.rank; axis++) {
            index[axis] = take_digit(number, args.extent[axis]);
        }
        uint32_t clipped = 0;
        for (; left > 0; left--) {
            clipped += pvi_convert_at(&args.plan, &args.levels, index);
            pvi_next_index(index, args.plan.extent, 0, args.plan.rank);
        }
        return clipped;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            const uint32_t number = block * PVI_BLOCK_THREADS + thread;
            clipped[thread] = number < args.runs
                                  ? convert_run(args, args.first_run + number * args.run_stride)
                                  : 0;
        }
        if (args.plan.clipped) {
            add_counts(args.plan.clipped, reinterpret_cast<uint32_t *>(shared), clipped);
        }
    }
};

} // namespace pvi

pvi_entry pvi_general_entry(void) {
    return pvi::both_entries<pvi::GeneralKernel>();
}
