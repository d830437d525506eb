/* The kernel that decodes scaled records into floats of `To` bits; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_RECORDS_DECODE_SCALED_CUH
#define PVI_CUDA_CONVERT_RECORDS_DECODE_SCALED_CUH

#include "cuda/convert/records/place.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/words.cuh"

namespace pvi {

/* Where a unit's part of some planes is, in bits from its record's start. */
struct PlaneBits {
    uint32_t low;
    uint32_t high;

    PVI_DEVICE PlaneBits(const pvi_planes &planes, uint32_t strip, uint32_t place)
        : low(find(planes.low, strip, place)), high(find(planes.high, strip, place)) {
    }

    static PVI_DEVICE uint32_t find(const pvi_plane &plane, uint32_t strip, uint32_t place) {
        return plane.bits != 0 ? pvi_plane_bit(&plane, strip) + place * plane.stride : 0;
    }
};

/* Decodes a unit in each of a few sections. */
template <int To, bool All> struct ScaledRound {
    using Args = pvi_scaled_record_args;
    static constexpr int sections = PVI_SCALED_SECTIONS;
    static constexpr int items = PVI_CHUNK_BITS / To;
    static constexpr int words = items / 4;
    static constexpr uint32_t each_byte = 0x01010101;

    const Args &args;
    const uint8_t *record;
    SectionOffsets<sections, All> in_section;

    template <class Step> static PVI_DEVICE void each(Step step) {
        PVI_UNROLL
        for (int k = 0; k < sections; k++) {
            step(k);
        }
    }

    template <class Step> static PVI_DEVICE void each_word(Step step) {
        PVI_UNROLL
        for (int i = 0; i < sections * words; i++) {
            step(i / words, i % words);
        }
    }

    template <class Unit> PVI_DEVICE uint32_t read(uint32_t byte, int section, int skip = 0) const {
        return load<Unit>(in_section(record + byte, section) + skip);
    }

    PVI_DEVICE void read_halves(uint32_t (&code)[sections], uint32_t byte) const {
        if (PVI_FIXED(args, grain) >= 2) {
            each([&](int k) { code[k] = read<uint16_t>(byte, k); });
        } else {
            each([&](int k) { code[k] = read<uint8_t>(byte, k) | read<uint8_t>(byte, k, 1) << 8; });
        }
    }

    /* Reads a plane that has a byte for each code, and leaves each field at the bottom of that. */
    PVI_DEVICE void read_plane(uint32_t (&word)[sections][words], uint32_t bit,
                               uint32_t bits) const {
        const uint32_t byte = bit / 8;
        const auto pair = [&](int k, int skip) {
            return permute_bytes(read<uint8_t>(byte, k, skip), read<uint8_t>(byte, k, skip + 1),
                                 0x40);
        };
        if (PVI_FIXED(args, grain) == 4) {
            each_word([&](int k, int i) { word[k][i] = read<uint32_t>(byte, k, 4 * i); });
        } else if (PVI_FIXED(args, grain) == 2) {
            each_word([&](int k, int i) {
                word[k][i] = permute_bytes(read<uint16_t>(byte, k, 4 * i),
                                           read<uint16_t>(byte, k, 4 * i + 2), 0x5410);
            });
        } else {
            each_word([&](int k, int i) {
                word[k][i] = permute_bytes(pair(k, 4 * i), pair(k, 4 * i + 2), 0x5410);
            });
        }
        const uint32_t mask = ((1U << bits) - 1) * each_byte;
        const uint32_t flip = bits == 8 ? 0x80 * each_byte : 0;
        each_word([&](int k, int i) { word[k][i] = (word[k][i] >> bit % 8 & mask) ^ flip; });
    }

    PVI_DEVICE uint32_t look_up(uint32_t codes) const {
        const uint32_t nibbles = permute_bytes(codes | codes >> 4, 0, 0x4420);
        return permute_bytes(permute_bytes(args.levels[0], args.levels[1], nibbles),
                             permute_bytes(args.levels[2], args.levels[3], nibbles),
                             0x3210 | (nibbles >> 1 & 0x4444));
    }

    PVI_DEVICE void read_codes(uint32_t (&word)[sections][words], PlaneBits at) const {
        const uint32_t low_bits = PVI_FIXED(args, layout.code.low.bits);
        read_plane(word, at.low, low_bits);
        if (PVI_FIXED(args, layout.code.high.stride) == 8) {
            uint32_t high[sections][words];
            read_plane(high, at.high, args.layout.code.high.bits);
            each_word([&](int k, int i) { word[k][i] |= high[k][i] << low_bits; });
        } else if (PVI_FIXED(args, layout.code.high.stride) == 1) {
            /* The product puts each of four bits in a byte of its own. */
            each_word([&](int k, int i) {
                const uint32_t bits = read<uint8_t>(at.high / 8, k) >> (at.high % 8 + 4 * i) & 15;
                word[k][i] |= bits * (0x00204081U << low_bits) & each_byte << low_bits;
            });
        }
        if (PVI_FIXED(args, layout.has_levels)) {
            each_word([&](int k, int i) { word[k][i] = look_up(word[k][i]); });
        }
    }

    PVI_DEVICE void apply_inner(float (&scale)[sections], const pvi_planes &planes,
                                PlaneBits at) const {
        uint32_t code[sections];
        each([&](int k) {
            code[k] = read<uint8_t>(at.low / 8, k) >> at.low % 8 & ((1U << planes.low.bits) - 1);
        });
        if (planes.high.bits != 0) {
            each([&](int k) {
                code[k] |=
                    (read<uint8_t>(at.high / 8, k) >> at.high % 8 & ((1U << planes.high.bits) - 1))
                    << planes.low.bits;
            });
        }
        each([&](int k) {
            scale[k] *= static_cast<float>(static_cast<int8_t>(code[k] - planes.zero));
        });
    }

    PVI_DEVICE void run(const RecordPlace &at, PlaneBits codes, PlaneBits inner,
                        PlaneBits minima) const {
        const bool is_power = PVI_FIXED(args, layout.rule) == PVI_POWER_OF_TWO;
        const bool has_offset = PVI_FIXED(args, layout.offset_byte) != 0;
        uint32_t scale_code[sections];
        uint32_t offset_code[sections] = {0x8000, 0x8000, 0x8000, 0x8000};
        if (is_power) {
            each([&](int k) { scale_code[k] = read<uint8_t>(args.layout.scale_byte, k); });
        } else {
            read_halves(scale_code, args.layout.scale_byte);
        }
        if (has_offset) {
            read_halves(offset_code, args.layout.offset_byte);
        }
        uint32_t word[sections][words];
        read_codes(word, codes);
        float scale[sections];
        float offset[sections];
        each([&](int k) {
            scale[k] = is_power ? pvi_power_scale(scale_code[k]) : from_f16(scale_code[k]);
            offset[k] = from_f16(offset_code[k]);
        });
        if (PVI_FIXED(args, layout.inner_scale.low.bits) != 0) {
            apply_inner(scale, args.layout.inner_scale, inner);
            if (has_offset) {
                each([&](int k) { offset[k] = -offset[k]; });
                apply_inner(offset, args.layout.inner_minimum, minima);
            }
        }
        write(at, [&](int k, int item) {
            const uint32_t lifted = permute_bytes(word[k][item / 4], 0x4b000000, 0x7440 + item % 4);
            return fmaf(pvi_bits_f32(lifted) - args.lifted_zero, scale[k], offset[k]);
        });
    }

    template <class Value> PVI_DEVICE void write(const RecordPlace &at, Value value) const {
        const SectionOffsets<sections, All> out_section(args.grid.values, at);
        uint8_t *out = at.values + uint64_t{at.unit} * sizeof(Chunk);
        const auto write_all = [&](auto encode) {
            each([&](int k) {
                if (out_section.has(k)) {
                    store_global(out_section(out, k),
                                 Chunk{{encode(k, 0), encode(k, 1), encode(k, 2), encode(k, 3)}});
                }
            });
        };
        if constexpr (To == 32) {
            write_all([&](int k, int i) { return pvi_f32_bits(value(k, i)); });
        } else if (PVI_FIXED(args, kind) == PV_KIND_F16) {
            write_all([&](int k, int i) {
                return to_half_pair<PV_KIND_F16>(value(k, 2 * i), value(k, 2 * i + 1));
            });
        } else {
            write_all([&](int k, int i) {
                return to_half_pair<PV_KIND_BF16>(value(k, 2 * i), value(k, 2 * i + 1));
            });
        }
    }
};

template <int To> struct DecodeScaledKernel {
    using Args = pvi_scaled_record_args;
    static constexpr int resident_blocks = 4;

    /* A round reads too few bytes to keep memory busy, so it prefetches for a later one.
     * Neighbouring threads are within a sector or two, and each takes another section. */
    static PVI_DEVICE void prefetch_ahead(const Args &args, const RecordPlace &at, uint32_t first) {
        const pvi_record_grid &grid = args.grid;
        const uint64_t rows = args.ahead_rows + uint64_t{at.unit % PVI_SCALED_SECTIONS} *
                                                    (0 - grid.section_rows.minus_value);
        if (at.row + rows < live(grid.rows)) {
            prefetch(at.bytes + grid.bytes.pitch[grid.section_axis] * static_cast<int64_t>(rows) +
                     (uint64_t{first} * args.record_bytes >> args.length_log2));
        }
    }

    /* A step is too short for that, so a thread prefetches for a later thread. */
    static PVI_DEVICE void prefetch_for_thread(const Args &args, uint32_t number) {
        const RecordPlace at(args.grid, number);
        const uint32_t first = at.unit * (PVI_CHUNK_BITS / To);
        PVI_NO_UNROLL
        for (uint32_t section = at.unit % PVI_SCALED_SECTIONS;
             section < at.left && first < at.length; section += PVI_SCALED_SECTIONS) {
            prefetch(at.bytes + args.grid.bytes.section_pitch * section +
                     (first * args.record_bytes >> args.length_log2));
        }
    }

    static PVI_DEVICE void decode(const Args &args, uint32_t number) {
        RecordPlace at(args.grid, number);
        if (PVI_FIXED(args, grid.indices.are_given)) {
            prefetch_for_thread(args, number + args.ahead_rows);
        }
        const uint32_t first = at.unit * (PVI_CHUNK_BITS / To);
        if (at.left == 0 || first >= at.length) {
            return;
        }
        const uint32_t record_byte = (first >> args.length_log2) * args.record_bytes;
        const uint32_t strip = (first & ((1U << args.length_log2) - 1)) / PVI_STRIP_CODES;
        const PlaneBits codes(args.layout.code, strip, first % PVI_STRIP_CODES);
        const PlaneBits inner(args.layout.inner_scale, strip, 0);
        const PlaneBits minima(args.layout.inner_minimum, strip, 0);
        with_sections<PVI_SCALED_SECTIONS>(at, [&](auto all) {
            PVI_NO_UNROLL
            do {
                prefetch_ahead(args, at, first);
                const ScaledRound<To, all.value> round = {
                    args, at.bytes + record_byte, {args.grid.bytes, at}};
                round.run(at, codes, inner, minima);
            } while (at.skip_sections(args.grid, PVI_SCALED_SECTIONS));
        });
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t * /*shared*/) {
        for (const uint32_t thread : Threads()) {
            decode(args, block * PVI_BLOCK_THREADS + thread);
        }
    }
};

template <int To> inline constexpr bool has_long_blocks<DecodeScaledKernel<To>> = true;

} // namespace pvi

#endif
