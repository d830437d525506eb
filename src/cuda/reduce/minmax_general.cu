/* The general min/max kernel, which computes scales for blocks of any shape and type by the scalar
 * reference. It also joins the partial ranges that it, or the dense kernel, has left in scratch
 * memory. */
#include "cuda/device/entry.cuh"
#include "cuda/reduce/minmax_general.h"

namespace pvi {

struct MinMaxGeneralKernel {
    using Args = pvi_minmax_general_args;
    static constexpr int resident_blocks = 4;

    struct BlockBounds {
        int64_t first[PVI_MAX_AXES];
        int64_t extent[PVI_MAX_AXES];
    };

    static PVI_DEVICE int64_t take_digit_64(int64_t &number, int64_t base) {
        const int64_t rest = base == 1 ? number : number / base;
        const int64_t digit = number - rest * base;
        number = rest;
        return digit;
    }

    static PVI_DEVICE void find_bounds(const Args &args, int64_t block, BlockBounds &bounds) {
        for (int i = 0; i < args.plan.rank; i++) {
            const int axis = args.order[i];
            const int64_t count = pvi_block_count(&args.plan, axis);
            const int64_t digit = take_digit_64(block, count);
            const int64_t number = args.backwards >> axis & 1 ? count - 1 - digit : digit;
            bounds.first[axis] = pvi_block_start(&args.plan, axis, number);
            bounds.extent[axis] =
                pvi_block_start(&args.plan, axis, number + 1) - bounds.first[axis];
        }
    }

    /* Finds the range of a strip of aligned floats, with several loads in flight. Loads past the
     * strip's end repeat its last value, which changes no range. */
    template <class Code, class Decode>
    static PVI_DEVICE pvi_range plain_strip(const uint8_t *address, int64_t pitch, int length,
                                            Decode decode) {
        constexpr int in_flight = 16;
        float low = 0;
        float high = 0;
        PVI_NO_UNROLL
        for (int first = 0; first < length; first += in_flight) {
            Code codes[in_flight];
            PVI_UNROLL
            for (int k = 0; k < in_flight; k++) {
                codes[k] = load<Code>(address + pitch * lesser(first + k, length - 1));
            }
            PVI_UNROLL
            for (int k = 0; k < in_flight; k++) {
                const float value = finite_or_nan(decode(codes[k]));
                low = min_number(low, value);
                high = max_number(high, value);
            }
        }
        return {low, high};
    }

    static PVI_DEVICE pvi_range strip_range(const Args &args, int64_t *index, int length) {
        const int team = 1 << args.team_shift;
        if (!args.is_plain) {
            pvi_range range = {0, 0};
            for (; length > 0; length--, index[args.strip_axis] += team) {
                range = pvi_range_add(
                    range, pvi_summary_at(&args.plan, &args.scales, nullptr, index).centre);
            }
            return range;
        }
        const pvi_operand &src = args.plan.operand[PVI_SRC];
        const uint8_t *address = src.data + (pvi_operand_bit(&src, args.plan.rank, index) >> 3);
        const int64_t pitch = src.step[args.strip_axis] / 8 * team;
        if (src.format.kind == PV_KIND_F32) {
            return plain_strip<float>(address, pitch, length, [](float value) { return value; });
        }
        if (src.format.kind == PV_KIND_F16) {
            return plain_strip<uint16_t>(address, pitch, length,
                                         [](uint32_t code) { return from_f16(code); });
        }
        return plain_strip<uint16_t>(address, pitch, length,
                                     [](uint32_t code) { return pvi_bits_f32(code << 16); });
    }

    static PVI_DEVICE pvi_range part_range(const Args &args, const BlockBounds &bounds,
                                           uint32_t part, uint32_t member) {
        const int along = args.strip_axis;
        const int64_t strip_extent = int64_t{PVI_STRIP_LENGTH} << args.team_shift;
        const int64_t strips_along = pvi_ceil_div(bounds.extent[along], strip_extent);
        int64_t strips = strips_along;
        for (int axis = 0; axis < args.plan.rank; axis++) {
            strips *= axis == along ? 1 : bounds.extent[axis];
        }
        pvi_range range = {0, 0};
        for (int64_t strip = part; strip < strips; strip += args.parts) {
            int64_t index[PVI_MAX_AXES] = {};
            int64_t rest = strip;
            const int64_t start = take_digit_64(rest, strips_along) * strip_extent + member;
            for (int axis = 0; axis < args.plan.rank; axis++) {
                index[axis] = bounds.first[axis] +
                              (axis == along ? start : take_digit_64(rest, bounds.extent[axis]));
            }
            if (start < bounds.extent[along]) {
                const int64_t left = ((bounds.extent[along] - start - 1) >> args.team_shift) + 1;
                const auto length = static_cast<int>(pvi_min(left, PVI_STRIP_LENGTH));
                range = pvi_range_join(range, strip_range(args, index, length));
            }
        }
        return range;
    }

    static PVI_DEVICE pvi_range joined_range(const Args &args, int64_t number, uint32_t member) {
        pvi_range range = {0, 0};
        for (uint32_t part = member; part < args.parts; part += 1U << args.team_shift) {
            range = pvi_range_join(range, args.partial[part * args.blocks + number]);
        }
        return range;
    }

    static PVI_DEVICE void write_scales(const Args &args, const BlockBounds &bounds,
                                        pvi_range range) {
        const pvi_summary summary = {pvi_key_of(range.low), pvi_key_of(range.high), 1, 0, 0, 0};
        for (int output = PVI_SCALE; output <= PVI_ZERO_POINT; output++) {
            if (args.writes[output]) {
                pvi_store_output_at(&args.plan, &args.scales, output, bounds.first, summary);
            }
        }
    }

    static PVI_DEVICE void join_team(const Args &args, pvi_range *ranges) {
        for (uint32_t half = 1U << args.team_shift >> 1; half != 0; half /= 2) {
            barrier();
            for (const uint32_t thread : Threads()) {
                if ((thread & ((1U << args.team_shift) - 1)) < half) {
                    ranges[thread] = pvi_range_join(ranges[thread], ranges[thread + half]);
                }
            }
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        auto *ranges = reinterpret_cast<pvi_range *>(shared);
        const uint32_t parts = args.joins_parts ? 1 : args.parts;
        const auto team_of = [&](uint32_t thread) {
            return (int64_t{thread_block} * PVI_BLOCK_THREADS + thread) >> args.team_shift;
        };
        const uint32_t members = (1U << args.team_shift) - 1;
        PerThread<BlockBounds> bounds;
        for (const uint32_t thread : Threads()) {
            int64_t part = team_of(thread);
            const int64_t number = take_digit_64(part, args.blocks);
            ranges[thread] = {0, 0};
            if (part < parts) {
                find_bounds(args, args.first_block + number * args.block_stride, bounds[thread]);
                ranges[thread] = args.joins_parts
                                     ? joined_range(args, number, thread & members)
                                     : part_range(args, bounds[thread], static_cast<uint32_t>(part),
                                                  thread & members);
            }
        }
        join_team(args, ranges);
        for (const uint32_t thread : Threads()) {
            if ((thread & members) != 0 || team_of(thread) >= args.blocks * parts) {
                continue;
            }
            if (parts > 1) {
                args.partial[team_of(thread)] = ranges[thread];
            } else {
                write_scales(args, bounds[thread], ranges[thread]);
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_minmax_general_entry(void) {
    return pvi::both_entries<pvi::MinMaxGeneralKernel>();
}
