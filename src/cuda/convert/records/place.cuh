/* Finds where a thread of a record kernel works: see pvi_record_grid. */
#ifndef PVI_CUDA_CONVERT_RECORDS_PLACE_CUH
#define PVI_CUDA_CONVERT_RECORDS_PLACE_CUH

#include "cuda/convert/records/args.h"
#include "cuda/device/indices.cuh"

namespace pvi {

/* Calls `visit(axis, digit, group)` for each axis above the row, and returns the unit. `group` is 0
 * but on the section axis. */
template <class Visit>
PVI_DEVICE uint32_t split_record_number(const pvi_record_grid &grid, uint32_t number, Visit visit) {
    const uint32_t unit = take_digit(number, grid.units);
    PVI_UNROLL_IF_COMPILED
    for (uint32_t axis = 1; axis < grid.rank; axis++) {
        const bool has_sections = axis == grid.section_axis;
        const uint32_t row = has_sections ? take_digit(number, grid.section_rows) : 0;
        const uint32_t digit = axis + 1 < grid.rank ? take_digit(number, grid.count[axis]) : number;
        visit(axis, has_sections ? row : digit, has_sections ? digit : 0);
    }
    return unit;
}

struct RecordPlace {
    uint8_t *bytes; /* These two are where the row starts, in the present section. */
    uint8_t *values;
    uint32_t unit;
    uint32_t row;  /* Its index on the section axis. */
    uint32_t left; /* The thread's sections from the present one on, which may be none. */
    uint32_t length;
    uint32_t row_bytes;

    RecordPlace() = default;

    PVI_DEVICE RecordPlace(const pvi_record_grid &grid, uint32_t number)
        : bytes(live(grid.bytes.data)), values(live(grid.values.data)), unit(0), row(0), left(0),
          length(grid.length), row_bytes(grid.row_bytes) {
        if (number >= live(grid.threads)) {
            return;
        }
        uint32_t step = 0;
        unit =
            split_record_number(grid, number, [&](uint32_t axis, uint32_t index, uint32_t group) {
                if (axis == grid.section_axis) {
                    index = row = enter_group(grid, index, group);
                }
                /* Without indices their axis is 0, which is not visited. */
                step = axis == grid.indices.axis ? index : step;
                bytes += grid.bytes.pitch[axis] * (axis == grid.indices.axis ? 0 : index);
                values += grid.values.pitch[axis] * (axis == grid.indices.axis ? 0 : index);
            });
        if (grid.indices.are_given) {
            place_step(grid, step);
        }
    }

    PVI_DEVICE void place_step(const pvi_record_grid &grid, uint32_t step) {
        const pvi_kernel_indices &indices = grid.indices;
        const StepPlace place(indices, step);
        bytes += grid.bytes.pitch[indices.axis] *
                 place.position(grid.bytes_are_dst ? indices.of_dst : indices.of_src);
        values += grid.values.pitch[indices.axis] *
                  place.position(grid.bytes_are_dst ? indices.of_src : indices.of_dst);
        left = place.is_skipped ? 0 : left;
    }

    /* Returns the first row. */
    PVI_DEVICE uint32_t enter_group(const pvi_record_grid &grid, uint32_t index, uint32_t group) {
        const uint32_t rows = live(grid.rows);
        if (grid.is_cut && group == live(grid.last_group)) {
            length = live(grid.last_length);
            row_bytes = live(grid.last_bytes);
            left = index == 0 ? 1 : 0;
            return rows;
        }
        const uint32_t first = index - group * grid.group_sections * grid.section_rows.minus_value;
        if (first >= rows) {
            return 0;
        }
        left = lesser(quotient(rows - first - 1, grid.section_rows) + 1, grid.group_sections);
        return first;
    }

    /* Returns whether any sections are left. */
    PVI_DEVICE bool skip_sections(const pvi_record_grid &grid, uint32_t count) {
        if (left <= count) {
            return false;
        }
        left -= count;
        row -= count * grid.section_rows.minus_value;
        bytes += count * grid.bytes.section_pitch;
        values += count * grid.values.section_pitch;
        return true;
    }
};

/* The offsets of `Count` sections on one side. One that the thread does not have is read from its
 * last. If it is known to have them `All`, they are constants in a compiled kernel. */
template <int Count, bool All> struct SectionOffsets {
    int32_t pitch;
    uint32_t last;

    PVI_DEVICE SectionOffsets(const pvi_record_side &side, const RecordPlace &at)
        : pitch(static_cast<int32_t>(side.section_pitch)), last(at.left - 1) {
    }

    PVI_DEVICE bool has(int section) const {
        return All || static_cast<uint32_t>(section) <= last;
    }

    template <class Byte> PVI_DEVICE Byte *operator()(Byte *first, int section) const {
        const uint32_t clamped = All ? section : lesser<uint32_t>(section, last);
        const auto address = static_cast<int64_t>(reinterpret_cast<uintptr_t>(first));
        return global_at(static_cast<uint64_t>(add_product(address, pitch, clamped)));
    }
};

/* Calls `work` with whether each of a thread's rounds has all of `Count` sections, as a Constant.
 * The two instances are kept far apart, or the compiler would merge them into the slower. */
template <int Count, class Work> PVI_DEVICE void with_sections(const RecordPlace &at, Work work) {
    if (at.left % Count == 0) {
        work(Constant<1>{});
    } else {
        work(Constant<0>{});
    }
}

PVI_DEVICE uint32_t rotate_left(uint32_t word, uint32_t count) {
    return funnel_left(word, word, count);
}

} // namespace pvi

#endif
