/* The join kernel, which finishes blocks from the summaries of their parts. */
#include "cuda/reduce/finish.cuh"

namespace pvi {

struct JoinKernel {
    using Args = pvi_join_args;
    static constexpr int resident_blocks = 3;
    static constexpr uint32_t in_flight = 4;

    static PVI_DEVICE pvi_summary join_parts(const pvi_finishing &finishing, int64_t block,
                                             uint32_t first, uint32_t stride) {
        pvi_summary joined = {};
        PVI_NO_UNROLL
        for (; first < finishing.parts; first += in_flight * stride) {
            pvi_summary parts[in_flight];
            PVI_UNROLL
            for (uint32_t i = 0; i < in_flight; i++) {
                const uint32_t part = first + i * stride;
                parts[i] = part < finishing.parts
                               ? in_global(finishing.partial)[part * finishing.blocks + block]
                               : pvi_summary{};
            }
            PVI_UNROLL
            for (uint32_t i = 0; i < in_flight; i++) {
                joined = pvi_summary_extend(joined, parts[i]);
            }
            joined = pvi_summary_centred(joined, finishing.config.is_whole);
        }
        return joined;
    }

    static PVI_DEVICE pvi_summary join_counts(const pvi_finishing &finishing, int64_t block,
                                              uint32_t first, uint32_t stride) {
        const auto *partial = reinterpret_cast<const Chunk *>(in_global(finishing.partial));
        double counts[4] = {};
        PVI_NO_UNROLL
        for (; first < finishing.parts; first += 2 * in_flight * stride) {
            uint32_t sums[4] = {};
            PVI_UNROLL
            for (uint32_t i = 0; i < 2 * in_flight; i++) {
                const uint32_t part = first + i * stride;
                const Chunk found =
                    part < finishing.parts ? partial[part * finishing.blocks + block] : Chunk{};
                PVI_UNROLL
                for (int code = 0; code < 4; code++) {
                    sums[code] += found.word[code];
                }
            }
            PVI_UNROLL
            for (int code = 0; code < 4; code++) {
                counts[code] += sums[code];
            }
        }
        return pvi_summary_of_counts(counts, finishing.counted_values, 4);
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        auto *summaries = reinterpret_cast<pvi_summary *>(shared);
        const pvi_finishing &finishing = args.finishing;
        const uint32_t teams_shift = block_threads_shift - args.team_shift;
        const int64_t first_block = int64_t{thread_block} << teams_shift;
        for (const uint32_t thread : Threads()) {
            const int64_t block = first_block + (thread & ((1U << teams_shift) - 1));
            const uint32_t member = thread >> teams_shift;
            const uint32_t members = 1U << args.team_shift;
            summaries[thread] = block >= finishing.blocks ? pvi_summary{}
                                : finishing.parts_are_counts
                                    ? join_counts(finishing, block, member, members)
                                    : join_parts(finishing, block, member, members);
        }
        join_teams(summaries, args.team_shift, finishing.config.is_whole);
        for (const uint32_t thread : Threads()) {
            if (thread >> teams_shift == 0 && first_block + thread < finishing.blocks) {
                finish_block(finishing, first_block + thread, summaries[thread]);
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_reduce_join_entry(void) {
    return pvi::both_entries<pvi::JoinKernel>();
}
