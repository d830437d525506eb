/* Reads the parameters of a thread's vectors, one value for each section. */
#ifndef PVI_CUDA_CONVERT_ROWS_PARAMS_CUH
#define PVI_CUDA_CONVERT_ROWS_PARAMS_CUH

#include "cuda/convert/rows/sections.h"
#include "cuda/device/params.cuh"

namespace pvi {

/* `offset` is the bits to the parameter's entry for the thread's first vector, and `is_wanted(k)`
 * says whether the thread has section k. */
template <bool Usual = false, class Float, int Sections, class Wanted>
PVI_DEVICE void read_row_param(const pvi_row_params &params, const pvi_conversion &conv, int which,
                               int64_t offset, Wanted is_wanted, Float (&values)[Sections]) {
    const pvi_param_source &source = params.param[which].source;
    uint32_t codes[Sections];
    load_params<Usual>(source, live(source.start) + offset, live(params.section_step[which]),
                       is_wanted, codes);
    decode_params<Usual>(source.format, codes, values);
    if (which == PVI_SCALE && conv.has[PVI_GLOBAL_SCALE]) {
        const auto global = global_scale<Float, Usual>(conv, params.global_scale);
        PVI_UNROLL
        for (Float &value : values) {
            value *= global;
        }
    }
}

} // namespace pvi

#endif
