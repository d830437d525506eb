/* Reads a thread's parameters, in the kernel for any rows. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_PARAMS_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_PARAMS_CUH

#include "cuda/convert/any_rows/place.cuh"
#include "cuda/convert/rows/params.cuh"

namespace pvi {

/* The interpreter's context for a round. A parameter has a value for each section of the round, or
 * else one for each of a vector's `N` items, which serves all rounds. */
template <int Sections, int N> struct AnyParams {
    static constexpr bool is_in_tile = false;
    static constexpr int item_views = is_compiled ? PVI_KNOWN(AnyArgs, item_views) : 0;
    using BySection = GroupParams<float, Sections, N>;

    AnyStash &stash;
    AnyState &state;
    const uint8_t *table = nullptr; /* The caller's, or its copy in shared memory. */
    int32_t column = 0;
    BySection held = {};
    float by_item[PVI_GLOBAL_SCALE][N] = {};
    float reciprocal[N] = {};
    bool are_ordinary = true;

    PVI_DEVICE AnyParams(const AnyArgs &args, const AnyPlace &at, AnyStash &own, AnyState &kept)
        : stash(own), state(kept) {
        if constexpr (item_views != 0) {
            const VectorPart part = at.usual_part(args);
            PVI_UNROLL
            for (int i = 0; i < PVI_GLOBAL_SCALE * N; i++) {
                if (item_views >> i / N & 1) {
                    read_item(args, at, i / N, lesser(greater(i % N, part.first), part.end - 1),
                              by_item[i / N][i % N]);
                }
            }
            PVI_UNROLL
            for (int k = 0; k < N; k++) {
                reciprocal[k] = 1 / by_item[PVI_SCALE][k];
                are_ordinary &= is_ordinary(by_item[PVI_SCALE][k]);
            }
        }
    }

    PVI_DEVICE void read_item(const AnyArgs &args, const AnyPlace &at, int which, int32_t item,
                              float &value) const {
        int64_t bit = state.param_bits[which];
        at.split(args, item, [&](uint32_t axis, uint32_t index) {
            bit += param_offset(args.params.param[which], static_cast<int>(axis),
                                at.in_source(args, axis, index));
        });
        float values[1];
        read_row_param<true>(
            args.params, args.bytecode.conv, which, bit, [](int) { return true; }, values);
        value = values[0];
    }

    /* Reads the values of a round's sections. */
    PVI_DEVICE void read(const AnyArgs &args, const AnyPlace &at) {
        column = at.column;
        AnyPlace::each_view(args, [&](int which) {
            if (item_views >> which & 1) {
                return;
            }
            float values[Sections];
            read_row_param<true>(
                args.params, args.bytecode.conv, which, state.param_bits[which],
                [&](int k) { return (at.exists >> k & 1) != 0; }, values);
            state.param_bits[which] += Sections * live(args.params.section_step[which]);
            PVI_UNROLL
            for (int k = 0; k < Sections; k++) {
                (is_compiled ? held.value[which][k] : stash.params[which][k]) = values[k];
            }
        });
    }

    PVI_DEVICE BySection fetch(int which) const {
        BySection params = {};
        PVI_UNROLL
        for (int k = 0; k < Sections; k++) {
            params.value[which][k] =
                is_compiled ? held.value[which][k] : opaque_shared(&stash)->params[which][k];
        }
        return params;
    }

    /* A vector that starts at an odd column starts with an imaginary part. */
    PVI_DEVICE uint32_t imaginary() const {
        return 0xaaaaaaaa >> (opaque(column) & 1);
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use use) const {
        if constexpr (item_views >> Which & 1) {
            use([&](int k) { return by_item[Which][k % N]; });
        } else {
            fetch(Which).template with_param<Which>(use);
        }
    }

    PVI_DEVICE void divide(float *values, bool ignores_tiny) const {
        if constexpr (item_views >> PVI_SCALE & 1) {
            const auto scale = [&](int k) { return by_item[PVI_SCALE][k % N]; };
            const auto inverse = [&](int k) { return reciprocal[k % N]; };
            if (!divide_quickly<Sections * N>(values, scale, inverse, are_ordinary, ignores_tiny)) {
                PVI_UNROLL
                for (int k = 0; k < Sections * N; k++) {
                    values[k] = divide_one(values[k], scale(k));
                }
            }
        } else {
            fetch(PVI_SCALE).divide(values, ignores_tiny);
        }
    }
};

template <int Sections, int N>
PVI_DEVICE const uint8_t *table_of(const AnyParams<Sections, N> &context,
                                   const pvi_bytecode & /*bytecode*/) {
    return context.table;
}

} // namespace pvi

#endif
