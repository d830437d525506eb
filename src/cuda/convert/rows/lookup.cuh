/* The aligned row kernel for sources of at most 8 bits. It looks the results up in a table in
 * shared memory, often for several codes at a time. See args.h. */
#ifndef PVI_CUDA_CONVERT_ROWS_LOOKUP_CUH
#define PVI_CUDA_CONVERT_ROWS_LOOKUP_CUH

#include "cuda/convert/rows/vectors.cuh"
#include "cuda/device/entry.cuh"

namespace pvi {

template <int From, int To, bool ForPairs = false> struct LookupKernel {
    using Args = pvi_lookup_args;
    static constexpr int resident_blocks = 6;
    static constexpr int count = PVI_SECTIONS(From, To);
    using Rows = RowVectors<From, To, PVI_VECTOR_ITEMS(From, To), count>;

    static constexpr int index_bits = PVI_LOOKUP_INDEX_BITS(From, To);
    static constexpr int entry_bits = index_bits / From * To;
    static constexpr int entry_bytes = (entry_bits + 7) / 8;
    static constexpr int lookups = Rows::src_bits / index_bits;

    struct Held {
        Words<Rows::src_bits> words[count];
        VectorPlace at;
    };

    static PVI_DEVICE Words<Rows::dst_bits> look_up(const Args &args, const uint8_t *table,
                                                    Words<Rows::src_bits> source, VectorPlace at) {
        if (args.layout.src.big_endian) {
            swap_order<index_bits>(source);
        }
        if constexpr (Rows::src_bits < 8) {
            source.word[0] >>= at.vector * Rows::src_bits % 8;
        }
        std::conditional_t<entry_bits == 64, uint64_t, uint32_t> entries[lookups];
        PVI_UNROLL
        for (int k = 0; k < lookups; k++) {
            const uint8_t *entry = table + code_at<index_bits>(source, k) * entry_bytes +
                                   (index_bits == From && k % 2 == 1 ? args.odd_offset : 0);
            entries[k] = code_at<entry_bytes * 8>(load_words<entry_bytes * 8>(entry), 0);
        }
        Words<Rows::dst_bits> result = pack<entry_bits, lookups>(entries);
        if (entry_bits < 8 && args.layout.dst.big_endian) {
            swap_order<entry_bits>(result);
        }
        return result;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *table) {
        constexpr uint32_t table_words =
            ((index_bits == From ? 2 : 1) * entry_bytes << index_bits) / 4;
        static_assert(4 * table_words <= PVI_LOOKUP_TABLE_BYTES);
        PerThread<Held> held;
        for (const uint32_t thread : Threads()) {
            held[thread].at = find_place<ForPairs>(args.layout, block, thread);
            Rows::read(args.layout, held[thread].at, held[thread].words);
            if (thread < table_words) {
                store(table + 4 * thread, from_launch(args.table[thread]));
            }
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            const VectorPlace at = held[thread].at;
            Rows::write(args.layout, at, [&](int section) {
                return look_up(args, table, held[thread].words[section], at);
            });
        }
    }
};

} // namespace pvi

#endif
