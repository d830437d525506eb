/* What the two kernels for plain records share: their table, and their parameters. */
#ifndef PVI_CUDA_CONVERT_RECORDS_PLAIN_CUH
#define PVI_CUDA_CONVERT_RECORDS_PLAIN_CUH

#include "codec/g711.h"
#include "cuda/convert/records/place.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

using PlainArgs = pvi_plain_record_args;

/* Returns the table, where threads can each read another entry at once. A built-in kernel's
 * arguments are not such a place. */
PVI_DEVICE const pvi_record_table &share_table(const PlainArgs &args, uint8_t *shared) {
    if constexpr (is_compiled) {
        return args.table;
    }
    for (const uint32_t thread : Threads()) {
        for (uint32_t word = thread; word < args.table_words; word += PVI_BLOCK_THREADS) {
            reinterpret_cast<uint32_t *>(shared)[word] =
                reinterpret_cast<const uint32_t *>(&args.table)[word];
        }
    }
    barrier();
    return *reinterpret_cast<const pvi_record_table *>(shared);
}

/* Reads an entry of the table in whole words. */
template <class Entry> PVI_DEVICE Entry read_entry(const Entry &entry) {
    uint32_t words[sizeof entry / 4];
    PVI_UNROLL
    for (uint32_t i = 0; i < sizeof entry / 4; i++) {
        words[i] = reinterpret_cast<const uint32_t *>(&entry)[i];
    }
    Entry copy;
    memcpy(&copy, words, sizeof copy);
    return copy;
}

/* The interpreter's context for a fragment that has the same value of each of `Items` sections. An
 * item in no section gets the parameters of one that exists. */
template <int Items> struct RecordParams {
    static constexpr bool is_in_tile = false;
    static constexpr int items = Items;

    const PlainArgs &args;
    const RecordPlace &at;
    uint32_t number;
    uint32_t column;

    PVI_DEVICE uint32_t imaginary() const {
        return 0 - (opaque(column) & 1);
    }

    /* The part of an entry's position that the thread's items share. */
    PVI_DEVICE int64_t shared_bits(const pvi_kernel_param &param) const {
        const pvi_record_grid &grid = args.grid;
        int64_t bit = live(param.source.start);
        split_record_number(grid, opaque(number), [&](uint32_t axis, uint32_t index, uint32_t) {
            if (axis != grid.section_axis) {
                bit += param_offset(param, static_cast<int>(axis - grid.is_cut), index);
            }
        });
        return bit;
    }

    template <class Unit>
    PVI_DEVICE void load_codes(const pvi_kernel_param &param, uint32_t (&codes)[items]) const {
        const pvi_record_grid &grid = args.grid;
        const uint32_t index = opaque(column);
        const int64_t bit = shared_bits(param) + (grid.is_cut ? 0 : param_offset(param, 0, index));
        const uint8_t *first = live(param.source.data) + (bit >> 3);
        const int axis = grid.is_cut ? 0 : static_cast<int>(grid.section_axis);
        const uint32_t start = grid.is_cut ? at.row * grid.length + index : at.row;
        const uint32_t step = (0 - grid.section_rows.minus_value) * (grid.is_cut ? grid.length : 1);
        PVI_UNROLL
        for (int item = 0; item < items; item++) {
            const uint32_t place = start + lesser<uint32_t>(item, opaque(at.left) - 1) * step;
            codes[item] = load<Unit>(first + (param_offset(param, axis, place) >> 3));
        }
    }

    template <int Which> PVI_DEVICE void read(float (&values)[items]) const {
        const pvi_kernel_param &param = args.param[Which];
        uint32_t codes[items];
        if (param.source.unit_bits == 32) {
            load_codes<uint32_t>(param, codes);
        } else if (param.source.unit_bits == 16) {
            load_codes<uint16_t>(param, codes);
        } else {
            load_codes<uint8_t>(param, codes);
        }
        decode_params<true>(param.source.format, codes, values);
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use use) const {
        float values[items];
        read<Which>(values);
        use([&](int item) { return values[item]; });
    }

    PVI_DEVICE void divide(float *values, bool /*ignores_tiny*/) const {
        float scales[items];
        read<PVI_SCALE>(scales);
        PVI_UNROLL
        for (int item = 0; item < items; item++) {
            values[item] /= scales[item];
        }
    }
};

/* Runs the bytecode, and returns a bit for each item that it clipped. No instruction has tables. */
template <int Count, class Items>
PVI_DEVICE uint32_t convert_items(Items &fragment, const RecordParams<Count> &params,
                                  uint8_t *shared) {
    return fragment.run(params.args.bytecode, *reinterpret_cast<const Tables *>(shared), params);
}

/* Replaces each item by `apply(law, item)`, if the record has a law. */
template <class Items, class Apply>
PVI_DEVICE void apply_law(const PlainArgs &args, Items &fragment, Apply apply) {
    if (PVI_FIXED(args, law) == PVI_MU_LAW) {
        fragment.set_words([&](int k) { return apply(PVI_MU_LAW, fragment.word(k)); });
    } else if (PVI_FIXED(args, law) == PVI_A_LAW) {
        fragment.set_words([&](int k) { return apply(PVI_A_LAW, fragment.word(k)); });
    }
}

} // namespace pvi

#endif
