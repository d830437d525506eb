/* The kernel that encodes scaled records from floats of `From` bits; args.h describes it.
 *
 * A team of threads has a record's values. It agrees on their extremes, builds an image of the
 * record in shared memory, and copies that out. Each record that can be encoded has a byte for each
 * code in its low plane, and a bit for each in any high one. */
#ifndef PVI_CUDA_CONVERT_RECORDS_ENCODE_SCALED_CUH
#define PVI_CUDA_CONVERT_RECORDS_ENCODE_SCALED_CUH

#include "cuda/convert/records/place.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/words.cuh"

namespace pvi {

/* pvi_scaled_code() for a finite gain, and a scale that does not overflow. */
template <int Rule>
PVI_DEVICE uint32_t usual_code(pvi_quantizer quantizer, pvi_record_scale scale, float value) {
    const float product = (Rule == PVI_MIN_TO_MAX ? value - scale.offset : value) * scale.gain;
    if constexpr (Rule == PVI_POWER_OF_TWO) {
        /* This is lifted_e2m1(), but the exact products lie just below any tie. */
        constexpr float below = 0x1.fffffep-1F;
        const float size = max_number(fabsf(product), 0);
        return lesser(lesser(pvi_f32_bits(fmaf(size, 2 * below, integer_lift)),
                             pvi_f32_bits(fmaf(size, below, integer_lift + 2))),
                      lesser(pvi_f32_bits(fmaf(size, below / 2, integer_lift + 4)),
                             pvi_f32_bits(integer_lift + 7))) +
               (product < -0.25F ? 8 : 0);
    } else if constexpr (Rule == PVI_ABS_MAX) {
        return truncate_to_i32(product + copysignf(PVI_NEARLY_HALF, product)) + quantizer.zero;
    } else {
        return lesser(truncate_to_i32(product + (static_cast<float>(quantizer.zero) + 0.5F)),
                      quantizer.top);
    }
}

template <int From> struct EncodeScaledKernel {
    using Args = pvi_scaled_record_args;
    static constexpr int resident_blocks = 4;
    static constexpr int sections = PVI_SCALED_SECTIONS;
    static constexpr int items = PVI_TEAM_VALUES;

    using Codes = Words<From * items>;
    using Held = Codes[sections];

    /* Where a team's record goes in the first section, and how many sections have one. */
    struct alignas(PVI_TEAM_BYTES) Team {
        uint8_t *record;
        uint32_t sections;
    };

    static PVI_DEVICE uint32_t team_log2(const Args &args) {
        return PVI_FIXED(args, length_log2) - pvi_log2(items);
    }

    static PVI_DEVICE uint8_t *image_of(const Args &args, uint8_t *images, uint32_t thread,
                                        uint32_t section) {
        return images + args.image_skew +
               ((section * PVI_BLOCK_THREADS + thread) >> team_log2(args)) * args.image_pitch;
    }

    static PVI_DEVICE void load_values(const Args &args, Held &held, Team *teams, uint32_t block,
                                       uint32_t thread) {
        const RecordPlace at(args.grid, block * PVI_BLOCK_THREADS + thread);
        const uint32_t count = at.unit * items < at.length ? at.left : 0;
        const SectionOffsets<sections, true> in_section(args.grid.values, at);
        PVI_UNROLL
        for (int k = 0; k < sections; k++) {
            held[k] = {};
            if (static_cast<uint32_t>(k) < count) {
                held[k] =
                    load_words<From * items>(in_section(at.values + uint64_t{at.unit} * From, k));
            }
        }
        if (thread % (1U << team_log2(args)) == 0) {
            teams[thread >> team_log2(args)] = {
                at.bytes + (at.unit >> team_log2(args)) * args.record_bytes, count};
        }
    }

    static PVI_DEVICE void decode(const Args &args, const Words<From * items> &codes,
                                  float (&value)[items]) {
        const auto each = [&](auto decode_one) {
            PVI_UNROLL
            for (int i = 0; i < items; i++) {
                value[i] = decode_one(code_at<From>(codes, i));
            }
        };
        if (From == 16 && PVI_FIXED(args, kind) == PV_KIND_F16) {
            each([](uint32_t code) { return from_f16(code); });
        } else {
            each([](uint32_t code) { return pvi_bits_f32(code << (32 - From)); });
        }
    }

    template <int Rule>
    static PVI_DEVICE void join_team(const Args &args, PerThread<float> &least,
                                     PerThread<float> &greatest) {
        PVI_UNROLL_IF_COMPILED
        for (uint32_t apart = 1; apart >> team_log2(args) == 0; apart *= 2) {
            for (const uint32_t thread : Threads()) {
                const pvi_extremes own = {least[thread], greatest[thread]};
                const pvi_extremes other = {Rule == PVI_MIN_TO_MAX ? exchange(least, thread, apart)
                                                                   : 0,
                                            exchange(greatest, thread, apart)};
                const bool is_later = (thread & apart) != 0;
                const pvi_extremes joined =
                    pvi_join_extremes(Rule, is_later ? other : own, is_later ? own : other);
                least[thread] = joined.least;
                greatest[thread] = joined.greatest;
            }
        }
    }

    /* Returns how many values were clipped. */
    template <int Rule>
    static PVI_DEVICE uint32_t find_codes(const Args &args, pvi_record_scale scale,
                                          const float (&value)[items], uint32_t (&code)[items]) {
        pvi_quantizer quantizer = args.quantizer;
        quantizer.rule = Rule;
        const bool is_usual = fabsf(scale.gain) <= PVI_LARGEST_F32 && !pvi_scale_overflows(scale) &&
                              (Rule != PVI_POWER_OF_TWO || scale.scale < PVI_LARGEST_POWER);
        uint32_t clipped = 0;
        if (is_usual && !is_given(args.clipped)) {
            PVI_UNROLL
            for (int i = 0; i < items; i++) {
                code[i] = usual_code<Rule>(quantizer, scale, value[i]);
            }
            return 0;
        }
        keep_branch();
        PVI_UNROLL
        for (int i = 0; i < items; i++) {
            code[i] = static_cast<uint32_t>(pvi_scaled_code(quantizer, scale, value[i]));
            clipped += pvi_scaled_is_clipped(scale, value[i]);
        }
        return clipped;
    }

    static PVI_DEVICE void place_codes(const Args &args, uint8_t *image, uint32_t first,
                                       const uint32_t (&code)[items]) {
        const pvi_planes &planes = args.layout.code;
        const Words<8 *items> bytes = pack<8, items>(code);
        const uint32_t strip = first / PVI_STRIP_CODES;
        const uint32_t place = first % PVI_STRIP_CODES;
        const uint32_t bit = pvi_plane_bit(&planes.low, strip);
        const uint32_t mask = ((1U << planes.low.bits) - 1) * 0x01010101;
        uint32_t high_bits = 0;
        PVI_UNROLL
        for (int i = 0; i < PVI_TEAM_VALUES / 4; i++) {
            uint8_t *word = image + bit / 8 + place + 4 * i;
            if (PVI_FIXED(args, layout.code.low.bits) == 8) {
                store(word, bytes.word[i]);
            } else {
                shared_or(word, (bytes.word[i] & mask) << bit % 8);
            }
            /* The product gathers a bit of each byte in its top four. */
            high_bits |=
                (bytes.word[i] >> planes.low.bits & 0x01010101) * 0x10204080 >> 28 << 4 * i;
        }
        if (PVI_FIXED(args, layout.code.high.bits) != 0) {
            image[(pvi_plane_bit(&planes.high, strip) + place) / 8] =
                static_cast<uint8_t>(high_bits);
        }
    }

    template <int Rule>
    static PVI_DEVICE void place_scales(const Args &args, uint8_t *image, pvi_record_scale scale) {
        if constexpr (Rule == PVI_POWER_OF_TWO) {
            image[args.layout.scale_byte] = static_cast<uint8_t>(truncate_to_i32(scale.scale));
        } else {
            store(image + args.layout.scale_byte, static_cast<uint16_t>(to_f16(scale.scale)));
        }
        if constexpr (Rule == PVI_MIN_TO_MAX) {
            store(image + args.layout.offset_byte, static_cast<uint16_t>(to_f16(scale.offset)));
        }
    }

    template <int Rule>
    static PVI_DEVICE void build_images(const Args &args, PerThread<Held> &held, int section,
                                        uint8_t *images, PerThread<uint32_t> &clipped) {
        PerThread<float> least;
        PerThread<float> greatest;
        PerThread<float[items]> value;
        for (const uint32_t thread : Threads()) {
            decode(args, held[thread][section], value[thread]);
            pvi_extremes own = pvi_no_extremes(Rule);
            PVI_UNROLL
            for (const float next : value[thread]) {
                own = pvi_join_extremes(Rule, own, {next, next});
            }
            least[thread] = own.least;
            greatest[thread] = own.greatest;
        }
        join_team<Rule>(args, least, greatest);
        for (const uint32_t thread : Threads()) {
            pvi_quantizer quantizer = args.quantizer;
            quantizer.rule = Rule;
            const pvi_record_scale scale =
                pvi_record_scale_for(quantizer, {least[thread], greatest[thread]});
            uint32_t code[items];
            clipped[thread] += find_codes<Rule>(args, scale, value[thread], code);
            const uint32_t member = thread & ((1U << team_log2(args)) - 1);
            uint8_t *image = image_of(args, images, thread, section);
            place_codes(args, image, member * items, code);
            if (member == 0) {
                place_scales<Rule>(args, image, scale);
            }
        }
    }

    /* Neighbouring threads copy neighbouring bytes, whichever teams made those. */
    template <class Unit>
    static PVI_DEVICE void copy_out(const Args &args, const Team *teams, uint8_t *images,
                                    uint32_t thread) {
        const uint32_t count =
            (PVI_BLOCK_THREADS >> team_log2(args)) * args.record_bytes / sizeof(Unit);
        PVI_UNROLL_IF_COMPILED
        for (uint32_t done = 0; done < count; done += PVI_BLOCK_THREADS) {
            uint32_t number = done + thread;
            if (number >= count) {
                return;
            }
            const uint32_t byte = take_digit(number, args.record_grains) * sizeof(Unit);
            const Team team = teams[number];
            PVI_UNROLL
            for (uint32_t k = 0; k < sections; k++) {
                if (k < team.sections) {
                    store(in_global(team.record + byte + k * args.grid.bytes.section_pitch),
                          load<Unit>(image_of(args, images, number << team_log2(args), k) + byte));
                }
            }
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        auto *teams = reinterpret_cast<Team *>(shared + sizeof(Chunk));
        auto *images = reinterpret_cast<uint8_t *>(teams + (PVI_BLOCK_THREADS >> team_log2(args)));
        const uint32_t image_bytes =
            (sections * PVI_BLOCK_THREADS >> team_log2(args)) * args.image_pitch;
        PerThread<Held> held;
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            load_values(args, held[thread], teams, block, thread);
            clipped[thread] = 0;
            for (uint32_t byte = thread * sizeof(Chunk);
                 PVI_FIXED(args, layout.code.low.bits) < 8 && byte < image_bytes;
                 byte += PVI_BLOCK_THREADS * sizeof(Chunk)) {
                store(images + byte, Chunk{});
            }
        }
        barrier();
        jump_to<PVI_POWER_OF_TWO + 1, PVI_KNOWN(Args, quantizer.rule)>(
            args.quantizer.rule, [&](auto rule) {
                if constexpr (rule.value != PVI_NO_RULE) {
                    PVI_UNROLL
                    for (int section = 0; section < sections; section++) {
                        build_images<rule.value>(args, held, section, images, clipped);
                    }
                }
            });
        barrier();
        for (const uint32_t thread : Threads()) {
            if (PVI_FIXED(args, grain) >= 2) {
                copy_out<uint16_t>(args, teams, images, thread);
            } else {
                copy_out<uint8_t>(args, teams, images, thread);
            }
        }
        if (is_given(args.clipped)) {
            add_counts(live(args.clipped), reinterpret_cast<uint32_t *>(shared), clipped);
        }
    }
};

template <int From> inline constexpr bool has_long_blocks<EncodeScaledKernel<From>> = true;

} // namespace pvi

#endif
