/* What a thread of the fused kernels does with its fragment of 32 components: loads it, finds its
 * min/max, quantizes it by the fast path or by bytecode, and stores it. Each half of a fragment may
 * belong to a different block. */
#ifndef PVI_CUDA_REDUCE_FUSED_FRAGMENT_CUH
#define PVI_CUDA_REDUCE_FUSED_FRAGMENT_CUH

#include "cuda/device/entry.cuh"
#include "cuda/device/indices.cuh"
#include "cuda/device/interpreter.cuh"
#include "cuda/reduce/fused_fast_path.cuh"

namespace pvi {

struct FragmentPlace {
    int64_t src_byte;
    /* With indices, this is for position 0 until the fragment is written, so that reading need not
     * wait for dst_index. */
    int64_t dst_byte;
    uint32_t step;
    int32_t count; /* How many of its items are inside the span; 32 or more if all are. */
};

struct alignas(16) FusedTables {
    Tables bytecode;
    pvi_buckets buckets;
};

PVI_DEVICE RowIndex find_span(const pvi_fused_args &args, uint32_t span) {
    RowIndex at = {0, 0, span};
    at.along = take_digit(at.plane, live(args.row_spans));
    at.row = take_digit(at.plane, live(args.plane_rows));
    return at;
}

PVI_DEVICE StepPlace step_of(const pvi_kernel_indices &indices, RowIndex at) {
    return {indices, indices.axis == 1 ? at.row : at.plane};
}

PVI_DEVICE RowIndex moved_to(const pvi_kernel_indices &indices, RowIndex at, uint32_t position) {
    return {at.along, indices.axis == 1 ? position : at.row,
            indices.axis == 1 ? at.plane : position};
}

/* The first threads fill the interpreter's tables, and the next ones fill the buckets. */
PVI_DEVICE void fill_fused_tables(const pvi_fused_args &args, FusedTables &tables,
                                  uint32_t thread) {
    if (thread < 2 * PVI_ROW_LEVELS) {
        fill_tables(args.bytecode.conv, args.levels, args.level_codes, tables.bytecode, thread);
    }
    const uint32_t bucket = thread - 2 * PVI_ROW_LEVELS;
    if (bucket <= args.fast_path.last_bucket) {
        const pvi_buckets &given = args.fast_path.buckets;
        tables.buckets.threshold[bucket] = given.threshold[bucket];
        tables.buckets.code[2 * bucket] = given.code[2 * bucket];
        tables.buckets.code[2 * bucket + 1] = given.code[2 * bucket + 1];
    }
}

template <int From, int To> struct FusedFragment {
    using Args = pvi_fused_args;
    static constexpr int items = PVI_FUSED_ITEMS;
    static constexpr int half = PVI_HALF_ITEMS;
    using Source = Words<half * From>;
    using Codes = Words<half * To>;

    /* Locates the fragment that begins `start` components into a span. */
    static PVI_DEVICE FragmentPlace place_of(const Args &args, RowIndex span, uint32_t start,
                                             bool exists) {
        const uint32_t length =
            lesser(args.span_length, live(args.row_length) - span.along * args.span_length);
        RowIndex from = span;
        RowIndex to = span;
        const pvi_kernel_indices &indices = args.indices;
        const uint32_t step = indices.axis == 1 ? span.row : span.plane;
        if (indices.are_given && exists) {
            const pvi_kernel_index &later = indices.index[PVI_DST_INDEX];
            if (is_given(later.data) && start == 0) {
                prefetch(live(later.data) + later.pitch * step);
            }
            if (indices.of_src != PVI_OWN_NUMBER) {
                from = moved_to(indices, span, StepPlace(indices, step).position(indices.of_src));
            }
            to = moved_to(indices, span, 0);
        }
        return {offset_in(args.src.array, from, start / 8 * From),
                offset_in(args.dst, to, start / 8 * To), step,
                exists ? static_cast<int32_t>(length - start) : 0};
    }

    /* Loads a fragment, or half of one. Items from `count` on are not read, and become zeros. */
    template <int Halves>
    static PVI_DEVICE void read(const Args &args, int64_t byte, int32_t count,
                                Source (&words)[Halves]) {
        const uint8_t *address = live(args.src.array.data) + byte;
        if (count >= Halves * half) {
            PVI_UNROLL
            for (int i = 0; i < Halves; i++) {
                words[i] = load_words<half * From>(address + i * sizeof(Source));
            }
        } else {
            PVI_UNROLL
            for (int i = 0; i < Halves * Source::count; i += 4) {
                const int32_t left = count - i * 32 / From;
                const Chunk chunk = load_items<From>(address + 4 * i, left);
                PVI_UNROLL
                for (int j = 0; j < 4; j++) {
                    words[i / Source::count].word[i % Source::count + j] = chunk.word[j];
                }
            }
        }
        swap_orders<From>(args.src.big_endian, words);
    }

    /* Stores the first `bits` of a word. `bits` may be negative, or more than 32. */
    static PVI_DEVICE void store_bits(const Args &args, uint8_t *address, uint32_t word,
                                      int32_t bits) {
        if (bits >= 32) {
            store(address, word);
            return;
        }
        PVI_NO_UNROLL
        for (; bits >= 8; bits -= 8, word >>= 8) {
            store(address++, static_cast<uint8_t>(word));
        }
        if (To == 4 && bits > 0) {
            const uint32_t kept = args.dst_big_endian ? 0x0f : 0xf0;
            store(address, static_cast<uint8_t>((load<uint8_t>(address) & kept) | (word & ~kept)));
        }
    }

    static PVI_DEVICE void write(const Args &args, FragmentPlace place, Codes (&codes)[2]) {
        swap_orders<To>(args.dst_big_endian, codes);
        uint8_t *address = live(args.dst.data) + place.dst_byte;
        Words<items * To> all;
        PVI_UNROLL
        for (int i = 0; i < all.count; i++) {
            all.word[i] = codes[i / Codes::count].word[i % Codes::count];
        }
        if (place.count >= items && args.dst_alignment == 16) {
            store_global_words(address, all);
        } else if (place.count >= items && args.dst_alignment == 8) {
            PVI_UNROLL
            for (int i = 0; i < all.count; i += 2) {
                store_global(address + 4 * i, HalfChunk{{all.word[i], all.word[i + 1]}});
            }
        } else {
            const int32_t bits = lesser(place.count, +items) * To;
            PVI_UNROLL
            for (int i = 0; i < all.count; i++) {
                store_bits(args, address + 4 * i, all.word[i], bits - 32 * i);
            }
        }
    }

    template <class Filter> static PVI_DEVICE MinMax minmax_of(const Source &words, Filter filter) {
        MinMax minmax = {0, 0};
        PVI_UNROLL
        for (int i = 0; i < Source::count; i++) {
            minmax = add_word<From>(minmax, filter(words.word[i]));
        }
        return fold<From>(minmax);
    }

    /* Finds the min/max of each half's finite values. Returns whether every value is finite. */
    static PVI_DEVICE bool find_minmax(const Args &args, const Source (&words)[2],
                                       MinMax (&minmax)[2]) {
        const auto as_it_is = [](uint32_t word) { return word; };
        const auto if_finite = [&](uint32_t word) { return finite_codes<From>(args.src, word); };
        minmax[0] = minmax_of(words[0], as_it_is);
        minmax[1] = minmax_of(words[1], as_it_is);
        if (is_finite(args.src, join(minmax[0], minmax[1]))) {
            return true;
        }
        minmax[0] = minmax_of(words[0], if_finite);
        minmax[1] = minmax_of(words[1], if_finite);
        return false;
    }

    static PVI_DEVICE Divider compute_scale(const Args &args, RowIndex block, MinMax minmax,
                                            float global) {
        if (args.indices.are_given) {
            const StepPlace step = step_of(args.indices, block);
            if (step.is_skipped) {
                return {1, 1, 0, 0};
            }
            block = moved_to(args.indices, block, step.position(args.indices.of_params));
        }
        const Range range = range_of<From>(args.src, minmax);
        return make_divider(args.fast_path, range,
                            write_scales(args.scale_store, block, range, global));
    }

    static PVI_DEVICE Codes take_fast_path(const Args &args, const pvi_buckets &buckets,
                                           const Source &words, const Divider &by) {
        float values[half];
        const auto decode = [&](auto value_of) {
            PVI_UNROLL
            for (int k = 0; k < half; k++) {
                values[k] = value_of(code_at<From>(words, k));
            }
        };
        if (From == 16 && args.src.is_f16) {
            decode([](uint32_t code) { return from_f16(code); });
        } else {
            decode([](uint32_t code) { return pvi_bits_f32(code << (32 - From)); });
        }
        return FastPath<To>::quantize(args.fast_path, buckets, by, values);
    }

    /* Quantizes by the interpreter. It takes one half at a time, and loads it again, because
     * otherwise it would need more registers than the fast path does. Returns how many components
     * were clipped. */
    static PVI_DEVICE uint32_t run_bytecode(const Args &args, const Tables &tables,
                                            FragmentPlace place, const Divider &first,
                                            const Divider &second, Codes (&codes)[2]) {
        uint32_t clipped = 0;
        GroupParams<float, 1, half> params = {{{first.scale}, {first.zero_point}, {}}};
        codes[1] = {};
        PVI_NO_UNROLL
        for (int done = 0; done < items; done += half) {
            Source words[1];
            read(args, place.src_byte + done / 8 * From, place.count - done, words);
            Fragment<half, From, To, float> fragment;
            fragment.each([&](int k) { fragment.item[k] = code_at<From>(words[0], k); });
            clipped = funnel_right(clipped, fragment.run(args.bytecode, tables, params), half);
            codes[0] = codes[1];
            codes[1] = pack<To, half>(fragment.item);
            params = {{{second.scale}, {second.zero_point}, {}}};
        }
        return count_bits(clipped << (items - lesser(place.count, +items)));
    }

    /* Quantizes and stores a fragment that is not empty. Returns how many components were
     * clipped. */
    static PVI_DEVICE uint32_t quantize(const Args &args, const FusedTables &tables,
                                        FragmentPlace place, const Source (&words)[2],
                                        bool is_finite, const Divider &first,
                                        const Divider &second) {
        if (args.indices.are_given) {
            const StepPlace step(args.indices, place.step);
            if (step.is_skipped) {
                return 0;
            }
            const RowIndex moved = moved_to(args.indices, {}, step.position(args.indices.of_dst));
            place.dst_byte += offset_in(args.dst, moved, 0);
        }
        uint32_t clipped = 0;
        Codes codes[2];
        if (is_finite && first.reciprocal != 0 && second.reciprocal != 0 &&
            FastPath<To>::is_built(args.fast_path)) {
            codes[0] = take_fast_path(args, tables.buckets, words[0], first);
            codes[1] = take_fast_path(args, tables.buckets, words[1], second);
        } else {
            clipped = run_bytecode(args, tables.bytecode, place, first, second, codes);
        }
        write(args, place, codes);
        return clipped;
    }
};

} // namespace pvi

#endif
