/* The general kernel, which reduces blocks of any shape and type. pvi_reduce_general_args explains
 * it. */
#include "cuda/reduce/sum_floats.cuh"

namespace pvi {

struct ReduceGeneralKernel {
    using Args = pvi_reduce_general_args;
    static constexpr int resident_blocks = 4;

    struct BlockBounds {
        int64_t first[PVI_MAX_AXES];
        int64_t extent[PVI_MAX_AXES];
    };

    static PVI_DEVICE void find_bounds(const Args &args, int64_t block, BlockBounds &bounds) {
        for (int axis = 0; axis < args.rank; axis++) {
            const int64_t first =
                take_long_digit(block, args.block_count[axis]) * args.block[axis] -
                args.phase[axis];
            bounds.first[axis] = pvi_max(first, 0);
            bounds.extent[axis] =
                pvi_min(first + args.block[axis], args.extent[axis]) - bounds.first[axis];
        }
    }

    /* Reads a strip of aligned floats, with several loads in flight. */
    template <class Code, class Decode>
    static PVI_DEVICE pvi_summary plain_strip(const Args &args, const uint8_t *address,
                                              int64_t pitch, int length, Decode decode) {
        constexpr int in_flight = 16;
        ValueSums<float> sums;
        PVI_NO_UNROLL
        for (int first = 0; first < length; first += in_flight) {
            Code codes[in_flight];
            PVI_UNROLL
            for (int k = 0; k < in_flight; k++) {
                codes[k] = load<Code>(address + pitch * lesser(first + k, length - 1));
            }
            float values[in_flight];
            PVI_UNROLL
            for (int k = 0; k < in_flight; k++) {
                values[k] = first + k < length ? decode(codes[k]) : NAN;
            }
            sums.add(args.blanking, values);
        }
        return sums.summary();
    }

    static PVI_DEVICE pvi_summary any_strip(const Args &args, const int64_t *index, int length) {
        const pvi_conversion &conv = args.conv;
        const int64_t team = int64_t{1} << args.team_shift;
        const int along = args.strip_axis;
        const int64_t src = pvi_operand_bit(&args.src, args.rank, index);
        const int64_t low = args.has_low ? pvi_operand_bit(&args.low, args.rank, index) : 0;
        const int64_t ordinal =
            conv.conjugate ? pvi_operand_bit(&args.ordinal, args.rank, index) : 0;
        pvi_summary summary = {};
        PVI_NO_UNROLL
        for (int64_t i = 0; i < length * team; i += team) {
            uint64_t code =
                pvi_load_code(args.src.data, src + i * args.src.step[along], args.src.format);
            if (args.has_low) {
                code =
                    code << args.low.format.bits |
                    pvi_load_code(args.low.data, low + i * args.low.step[along], args.low.format);
            }
            const bool negates = conv.conjugate && ((ordinal + i * args.ordinal.step[along]) & 1);
            summary = pvi_summary_extend(summary, pvi_summary_of_code(&conv, &args.finishing.config,
                                                                      args.levels, code, negates));
        }
        return summary;
    }

    static PVI_DEVICE pvi_summary read_strip(const Args &args, const int64_t *index, int length) {
        if (!args.is_plain) {
            return any_strip(args, index, length);
        }
        const pvi_operand &src = args.src;
        const uint8_t *address = src.data + (pvi_operand_bit(&src, args.rank, index) >> 3);
        const int64_t pitch = src.step[args.strip_axis] / 8 * (1 << args.team_shift);
        if (src.format.kind == PV_KIND_F32) {
            return plain_strip<float>(args, address, pitch, length,
                                      [](float value) { return value; });
        }
        const bool is_f16 = src.format.kind == PV_KIND_F16;
        return plain_strip<uint16_t>(args, address, pitch, length, [=](uint32_t code) {
            return is_f16 ? from_f16(code) : pvi_bits_f32(code << 16);
        });
    }

    static PVI_DEVICE pvi_summary read_part(const Args &args, const BlockBounds &bounds,
                                            uint32_t part, uint32_t member) {
        const int along = args.strip_axis;
        const int64_t strip_extent = int64_t{PVI_STRIP_LENGTH} << args.team_shift;
        const int64_t strips_along = pvi_ceil_div(bounds.extent[along], strip_extent);
        int64_t strips = strips_along;
        for (int axis = 0; axis < args.rank; axis++) {
            strips *= axis == along ? 1 : bounds.extent[axis];
        }
        pvi_summary summary = {};
        for (int64_t strip = part; strip < strips; strip += args.finishing.parts) {
            int64_t index[PVI_MAX_AXES] = {};
            int64_t rest = strip;
            const int64_t start = take_long_digit(rest, strips_along) * strip_extent + member;
            for (int axis = 0; axis < args.rank; axis++) {
                index[axis] = bounds.first[axis] +
                              (axis == along ? start : take_long_digit(rest, bounds.extent[axis]));
            }
            if (start < bounds.extent[along]) {
                const int64_t left = ((bounds.extent[along] - start - 1) >> args.team_shift) + 1;
                const auto length = static_cast<int>(pvi_min(left, PVI_STRIP_LENGTH));
                summary = pvi_summary_join(summary, read_strip(args, index, length),
                                           args.finishing.config.is_whole);
            }
        }
        return summary;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        auto *summaries = reinterpret_cast<pvi_summary *>(shared);
        const pvi_finishing &finishing = args.finishing;
        const uint32_t teams_shift = block_threads_shift - args.team_shift;
        const int64_t first_team = int64_t{thread_block} << teams_shift;
        for (const uint32_t thread : Threads()) {
            const uint32_t team = thread >> args.team_shift;
            const uint32_t member = thread & ((1U << args.team_shift) - 1);
            int64_t part = first_team + team;
            const int64_t block = take_long_digit(part, finishing.blocks);
            pvi_summary summary = {};
            if (part < finishing.parts) {
                BlockBounds bounds;
                find_bounds(args, block, bounds);
                summary = read_part(args, bounds, static_cast<uint32_t>(part), member);
            }
            summaries[place_in_team(team, member, args.team_shift)] = summary;
        }
        join_teams(summaries, args.team_shift, finishing.config.is_whole);
        for (const uint32_t thread : Threads()) {
            int64_t part = first_team + thread;
            if (thread >> teams_shift == 0 && part < finishing.blocks * finishing.parts) {
                const int64_t block = take_long_digit(part, finishing.blocks);
                finish_part(finishing, block, static_cast<uint32_t>(part), summaries[thread]);
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_reduce_general_entry(void) {
    return pvi::both_entries<pvi::ReduceGeneralKernel>();
}
