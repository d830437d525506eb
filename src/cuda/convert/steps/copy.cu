/* Copies the steps of a plan with indices, where they are too short or too scattered for the kernel
 * for any rows. Neighbouring threads take units that are neighbours in dst's order. */
#include "cuda/convert/steps/args.h"
#include "cuda/device/entry.cuh"
#include "cuda/device/indices.cuh"

namespace pvi {

struct StepCopyKernel {
    using Args = pvi_step_copy_args;
    static constexpr int resident_blocks = 4;

    struct Unit {
        int64_t dst_byte;
        int64_t src_byte;
        bool exists;
    };

    static PVI_DEVICE Unit find_unit(const Args &args, uint32_t number) {
        Unit unit = {0, 0, number < args.units};
        uint32_t step = 0;
        PVI_NO_UNROLL
        for (uint32_t axis = 0; axis < args.rank; axis++) {
            const uint32_t index = take_digit(number, args.axis[axis].extent);
            const bool has_steps = axis == args.indices.axis;
            unit.dst_byte += args.axis[axis].dst_pitch * (has_steps ? 0 : index);
            unit.src_byte += args.axis[axis].src_pitch * (has_steps ? 0 : index);
            step = has_steps ? index : step;
        }
        const pvi_step_axis &along = args.axis[args.indices.axis];
        const StepPlace place(args.indices, step);
        unit.dst_byte += along.dst_pitch * place.position(args.indices.of_dst);
        unit.src_byte += along.src_pitch * place.position(args.indices.of_src);
        unit.exists &= !place.is_skipped;
        return unit;
    }

    template <int Bits>
    static PVI_DEVICE void move(const Args &args, const Unit (&units)[PVI_THREAD_UNITS]) {
        Words<Bits> words[PVI_THREAD_UNITS];
        PVI_UNROLL
        for (int k = 0; k < PVI_THREAD_UNITS; k++) {
            words[k] = units[k].exists ? load_words<Bits>(in_global(args.src + units[k].src_byte))
                                       : Words<Bits>{};
        }
        PVI_UNROLL
        for (int k = 0; k < PVI_THREAD_UNITS; k++) {
            if (units[k].exists) {
                store_global_words(args.dst + units[k].dst_byte, words[k]);
            }
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t * /*shared*/) {
        for (const uint32_t thread : Threads()) {
            Unit units[PVI_THREAD_UNITS];
            PVI_UNROLL
            for (uint32_t k = 0; k < PVI_THREAD_UNITS; k++) {
                const uint32_t number = (block * PVI_THREAD_UNITS + k) * PVI_BLOCK_THREADS + thread;
                units[k] = find_unit(args, lesser(number, args.units));
            }
            args.unit_bytes == 16  ? move<128>(args, units)
            : args.unit_bytes == 8 ? move<64>(args, units)
            : args.unit_bytes == 4 ? move<32>(args, units)
            : args.unit_bytes == 2 ? move<16>(args, units)
                                   : move<8>(args, units);
        }
    }
};

} // namespace pvi

pvi_entry pvi_step_copy_entry(void) {
    return pvi::both_entries<pvi::StepCopyKernel>();
}
