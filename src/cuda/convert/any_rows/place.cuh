/* Where a thread's vectors lie, in the kernel for any rows. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_PLACE_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_PLACE_CUH

#include "cuda/convert/any_rows/args.h"
#include "cuda/device/indices.cuh"
#include "cuda/device/params.cuh"
#include "cuda/device/words.cuh"

namespace pvi {

using AnyArgs = pvi_any_rows_args;

/* A round is one fragment. To save code and registers, the built-in instance's has only two
 * sections where vectors have 8 items. */
template <int N> constexpr int any_sections = is_compiled || N == 4 ? 4 : 2;

/* What a thread needs once in each round, and only in some jobs. */
struct AnyState {
    int64_t param_bits[PVI_GLOBAL_SCALE]; /* To each one's entry for the round's first section. */
    int64_t second_bytes;                 /* These two place the second window, from the first. */
    uint32_t second_shift;
    uint32_t clipped;
    uint32_t padding; /* A bit for each item of the usual part that is padding. */
};

/* A thread's shared memory. In registers this would leave too few for the rest, and spilling is far
 * slower. Its size puts the chunks of neighbouring threads in different banks. */
struct AnyStash {
    union {
        Chunk vectors[4];                  /* Those that are stored only in part. */
        float params[PVI_GLOBAL_SCALE][4]; /* The values for each section of a round. */
    };
    AnyState state; /* A compiled kernel has room for this and the parameters in registers. */
};

static_assert(sizeof(AnyStash) == PVI_ANY_STASH_BYTES);

/* Some components of a vector: those from `first` up to `end`. */
struct VectorPart {
    int32_t first;
    int32_t end;
};

/* A thread's vector in the first section of a round. */
struct AnyPlace {
    int32_t column; /* Of its first component. It may be negative. */
    uint32_t phase; /* The bits of that component that lie before the vector. */
    const uint8_t *src_data;
    int64_t run_bit; /* Where the run starts in the source, from src_data. */
    uint8_t *dst;
    uint32_t exists;  /* Bit k is set if the vector of section k has any component. */
    uint32_t partial; /* Likewise, if it has some but not all. */
    bool is_extended; /* As in AnyRowsKernel. The compiler knows its value. */

    PVI_DEVICE bool pads(const AnyArgs &args) const {
        return is_extended && PVI_FIXED(args, source_length) != 0;
    }

    static PVI_DEVICE bool is_along_run(const AnyArgs &args) {
        return PVI_FIXED(args, section_axis) < PVI_FIXED(args, run_axes);
    }

    /* The columns from one section to the next. */
    static PVI_DEVICE uint32_t section_columns(const AnyArgs &args) {
        return is_along_run(args) ? live(args.section_length) : 0;
    }

    PVI_DEVICE VectorPart part(const AnyArgs &args, int section) const {
        const auto start = static_cast<int32_t>(column + section * section_columns(args));
        return {greater(-start, 0), lesser(static_cast<int32_t>(live(args.run_length) - start),
                                           static_cast<int32_t>(args.vector_length))};
    }

    /* The part that a vector has in all its sections but the irregular ones. */
    PVI_DEVICE VectorPart usual_part(const AnyArgs &args) const {
        const VectorPart whole = {0, static_cast<int32_t>(args.vector_length)};
        return is_along_run(args) || !PVI_FIXED(args, ragged) ? whole : part(args, 0);
    }

    PVI_DEVICE uint32_t irregular(const AnyArgs &args) const {
        return is_along_run(args) ? partial : 0;
    }

    /* Calls `visit` with each axis of the runs and a component's index on it. Returns 1 if the
     * component lies before the run, and the indices are those of the next section's; else 0. */
    template <class Visit>
    PVI_DEVICE int32_t split(const AnyArgs &args, int32_t component, Visit visit) const {
        const bool is_before = is_along_run(args) && column < 0;
        uint32_t rest = column + component + (is_before ? section_columns(args) : 0);
        PVI_UNROLL_IF_COMPILED
        for (uint32_t axis = 0; axis + 1 < PVI_FIXED(args, run_axes); axis++) {
            visit(axis, take_digit(rest, args.axis[axis].count));
        }
        visit(PVI_FIXED(args, run_axes) - 1, rest);
        return is_before ? 1 : 0;
    }

    /* Padding has no source and no parameters, so it borrows those of its row's last component. */
    PVI_DEVICE uint32_t in_source(const AnyArgs &args, uint32_t axis, uint32_t index) const {
        return pads(args) && axis == 0 ? lesser(index, args.source_length - 1) : index;
    }

    PVI_DEVICE uint32_t find_padding(const AnyArgs &args) const {
        const VectorPart own = usual_part(args);
        uint32_t in_row = 0;
        split(args, own.first,
              [&](uint32_t axis, uint32_t index) { in_row = axis == 0 ? index : in_row; });
        uint32_t padding = 0;
        PVI_UNROLL_IF_COMPILED
        for (int32_t item = 0; item < static_cast<int32_t>(PVI_FIXED(args, vector_items)); item++) {
            if (item >= own.first) {
                padding |= in_row >= args.source_length ? 1U << item : 0;
                in_row = in_row + 1 == args.padded_length ? 0 : in_row + 1;
            }
        }
        return padding;
    }

    /* Where a component of the usual part lies in the source, and its index in its row. */
    PVI_DEVICE int64_t source_bit(const AnyArgs &args, int32_t component, uint32_t &in_row) const {
        int64_t bit = run_bit;
        const int32_t back = split(args, component, [&](uint32_t axis, uint32_t index) {
            bit += args.axis[axis].src_step * in_source(args, axis, index);
            in_row = axis == 0 ? index : in_row;
        });
        return bit - (back ? 8 * live(args.src.section_pitch) : 0);
    }

    /* The sections in which some bytes of the source, given for the first, leave its span. */
    PVI_DEVICE uint32_t strays(const AnyArgs &args, int64_t first, int64_t end) const {
        const int64_t pitch = live(args.src.section_pitch);
        const int64_t reach = pitch * count_bits(exists >> 1);
        const int64_t least = live(args.src.array.first_byte);
        const int64_t most = live(args.src.array.end_byte);
        uint32_t found = 0;
        if (first + pvi_min(reach, 0) < least || end + pvi_max(reach, 0) > most) {
            PVI_NO_UNROLL
            for (uint32_t bit = 1; bit != 0 && bit <= exists; bit *= 2) {
                found |= first < least || end > most ? bit : 0;
                first += pitch;
                end += pitch;
            }
        }
        return found & exists;
    }

    /* Calls `step` with each parameter that is a view. */
    template <class Step> static PVI_DEVICE void each_view(const AnyArgs &args, Step step) {
        if (PVI_FIXED(args, views) != 0) {
            PVI_UNROLL_IF_COMPILED
            for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
                if (PVI_FIXED(args, views) >> which & 1) {
                    step(which);
                }
            }
        }
    }

    PVI_DEVICE void skip_sections(const AnyArgs &args, int count) {
        column = static_cast<int32_t>(column + count * section_columns(args));
        dst += count * live(args.dst.section_pitch);
        exists >>= count;
        partial >>= count;
    }

    /* `skew` is how far the run starts after its first vector does, in bits. */
    PVI_DEVICE void find_column(const AnyArgs &args, uint32_t vector, uint32_t skew) {
        if (PVI_FIXED(args, straddles)) {
            /* So many vectors hold whole components. The bias keeps the dividend positive. */
            const uint32_t width = args.dst.format.bits;
            uint32_t bits = take_digit(vector, args.dst_width) * args.vector_bits;
            bits += PVI_SECTOR_BITS * width - skew;
            phase = take_digit(bits, args.dst_width);
            column = static_cast<int32_t>(vector * args.vector_bits + bits - PVI_SECTOR_BITS);
        } else {
            phase = 0;
            column =
                static_cast<int32_t>(vector * args.vector_length - (skew >> args.dst_width.shift));
        }
    }

    /* `index` is the thread's on the axis of the sections, if that is not the runs'. */
    PVI_DEVICE void find_sections(const AnyArgs &args, uint32_t index) {
        const auto room =
            static_cast<int32_t>(live(args.section_extent) - (is_along_run(args) ? column : index));
        const uint32_t last = quotient(greater(room - 1, 0), live(args.per_section));
        const auto length = static_cast<int32_t>(args.vector_length);
        const VectorPart head = part(args, 0);
        const bool is_empty = head.first >= head.end;
        exists = room > 0 ? (2U << last) - 1 : 0;
        if (is_along_run(args)) {
            exists &= is_empty ? ~1U : UINT32_MAX;
            partial = (column < 0 ? 1 : 0) |
                      (part(args, static_cast<int>(last)).end < length ? 1U << last : 0);
        } else {
            exists = is_empty ? 0 : exists;
            partial = PVI_FIXED(args, ragged) && head.end - head.first < length ? UINT32_MAX : 0;
        }
        partial &= exists;
    }

    /* This also finds the bits to each parameter's first entry. */
    PVI_DEVICE AnyPlace(const AnyArgs &args, uint32_t number, int64_t *param_bit, bool extended)
        : src_data(live(args.src.array.data)), run_bit(live(args.src.array.start)),
          dst(live(args.dst.array.data)), is_extended(extended) {
        const bool is_indexed = extended && PVI_FIXED(args, indices.are_given);
        each_view(args, [&](int which) { param_bit[which] = 0; });
        const auto move_params = [&](uint32_t views, uint32_t axis, uint32_t index) {
            each_view(args, [&](int which) {
                param_bit[which] += views >> which & 1 ? param_offset(args.params.param[which],
                                                                      static_cast<int>(axis), index)
                                                       : 0;
            });
        };
        const uint32_t vector = take_digit(number, live(args.run_vectors));
        int64_t dst_bit = live(args.dst.array.start);
        uint32_t section_index = 0;
        uint32_t step = 0;
        PVI_UNROLL_IF_COMPILED
        for (uint32_t axis = PVI_FIXED(args, run_axes); axis < PVI_FIXED(args, rank); axis++) {
            const uint32_t index = take_digit(number, live(args.axis[axis].count));
            if (is_indexed && axis == PVI_FIXED(args, indices.axis)) {
                step = index;
                continue;
            }
            run_bit += args.axis[axis].src_step * index;
            dst_bit += args.axis[axis].dst_step * index;
            section_index = axis == args.section_axis ? index : section_index;
            move_params(args.views, axis, index);
        }
        bool is_skipped = false;
        if (is_indexed) {
            const uint32_t axis = PVI_FIXED(args, indices.axis);
            const StepPlace place(args.indices, step);
            run_bit += args.axis[axis].src_step * place.position(args.indices.of_src);
            dst_bit += args.axis[axis].dst_step * place.position(args.indices.of_dst);
            move_params(args.views, axis, place.position(args.indices.of_params));
            is_skipped = place.is_skipped;
        }
        if (is_given(args.pairs.dst)) {
            src_data = in_global(args.pairs.src)[number] + reinterpret_cast<intptr_t>(src_data);
            dst = in_global(args.pairs.dst)[number] + reinterpret_cast<intptr_t>(dst);
        }
        const uint32_t skew =
            (8 * low_address(dst) + static_cast<uint32_t>(dst_bit)) & args.skew_mask;
        dst += (dst_bit - skew + int64_t{vector} * args.vector_bits) >> 3;
        find_column(args, vector, skew);
        find_sections(args, section_index);
        exists = is_skipped ? 0 : exists;
        if (PVI_FIXED(args, views) != 0 && exists != 0) {
            const int32_t back =
                split(args, usual_part(args).first, [&](uint32_t axis, uint32_t index) {
                    move_params(args.views & ~args.item_views, axis, in_source(args, axis, index));
                });
            each_view(args, [&](int which) {
                param_bit[which] -= back * live(args.params.section_step[which]);
            });
        }
    }
};

} // namespace pvi

#endif
