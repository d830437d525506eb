/* Looks over a plan's indices: counts those that are too large, settles which step wins where some
 * meet, and rewrites them in the form that the fast kernels read. */
#include "cuda/convert/steps/args.h"
#include "cuda/device/entry.cuh"

namespace pvi {

struct IndexKernel {
    using Args = pvi_index_args;
    static constexpr int resident_blocks = 4;

    static PVI_DEVICE int64_t plain_entry(const pvi_list &index, int64_t step) {
        const uint8_t *entry = index.data + ((index.start + step * index.step) >> 3);
        if (index.format.family == PVI_SIGNED) {
            return index.format.bits == 64 ? load<int64_t>(entry) : load<int32_t>(entry);
        }
        return index.format.bits == 64
                   ? static_cast<int64_t>(lesser(load<uint64_t>(entry), uint64_t{INT64_MAX}))
                   : load<uint32_t>(entry);
    }

    /* Returns whether an index of the step is too large. */
    static PVI_DEVICE bool visit(const Args &args, uint32_t phase, int64_t step) {
        int64_t position[PVI_INDEX_COUNT] = {};
        bool is_negative = false;
        bool is_too_large = false;
        PVI_UNROLL
        for (int which = 0; which < PVI_INDEX_COUNT; which++) {
            if (args.lists >> which & 1) {
                position[which] = args.plain_lists >> which & 1
                                      ? plain_entry(args.index[which], step)
                                      : pvi_index_at(&args.index[which], step);
                is_negative |= position[which] < 0;
                is_too_large |= position[which] >= args.index[which].limit;
            }
        }
        bool is_kept = !is_negative && !is_too_large;
        if (is_kept && args.owners) {
            uint64_t *owner = args.owners + (args.claimed == 0 ? position[0] : position[1]);
            if (phase == PVI_CLAIM_PHASE) {
                *owner = static_cast<uint64_t>(step);
            } else {
                is_kept = *owner == static_cast<uint64_t>(step);
            }
        }
        PVI_UNROLL
        for (int which = 0; which < PVI_INDEX_COUNT; which++) {
            if (phase == PVI_REWRITE_PHASE && args.rewritten[which]) {
                args.rewritten[which][step] = is_kept ? position[which] : -1;
            }
        }
        return is_too_large;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        PVI_NO_UNROLL
        for (uint32_t phase = args.first_phase; phase < args.end_phase; phase++) {
            PerThread<uint32_t> too_large;
            for (const uint32_t thread : Threads()) {
                too_large[thread] = 0;
                for (int64_t step = block * PVI_BLOCK_THREADS + thread; step < args.steps;
                     step += args.threads) {
                    too_large[thread] += visit(args, phase, step);
                }
            }
            if (phase == args.first_phase && args.clipped) {
                add_counts(args.clipped, reinterpret_cast<uint32_t *>(shared), too_large);
            }
            barrier();
        }
    }
};

} // namespace pvi

pvi_entry pvi_index_entry(void) {
    return pvi::both_entries<pvi::IndexKernel>();
}
