/* Reads the parameters of a thread's vectors, one value for each section. */
#ifndef PVI_CUDA_CONVERT_ROWS_PARAMS_CUH
#define PVI_CUDA_CONVERT_ROWS_PARAMS_CUH

#include "cuda/convert/rows/sections.h"
#include "cuda/device/params.cuh"

namespace pvi {

/* `views` has bit p set if parameter p is a view. `index` is that of the thread's first vector, in
 * components, and only its first `count` sections are read. */
template <class Float, int Sections>
PVI_DEVICE void read_row_params(const pvi_row_params &params, const pvi_conversion &conv,
                                uint32_t views, const uint32_t (&index)[PVI_ROW_AXES], int count,
                                Float (&values)[PVI_GLOBAL_SCALE][Sections]) {
    PVI_UNROLL
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        if (views >> which & 1) {
            const pvi_kernel_param &param = params.param[which];
            const int64_t bit = live(param.source.start) + param_offset(param, 0, index[0]) +
                                param_offset(param, 1, index[1]) + param_offset(param, 2, index[2]);
            uint32_t codes[Sections];
            load_params(param.source, count > 0 ? bit : live(param.source.start),
                        live(params.section_step[which]), count, codes);
            decode_params(param.source.format, codes, values[which]);
        }
    }
    if (conv.has[PVI_GLOBAL_SCALE]) {
        const Float global = global_scale<Float>(conv, params.global_scale);
        PVI_UNROLL
        for (int section = 0; section < Sections; section++) {
            values[PVI_SCALE][section] *= global;
        }
    }
}

} // namespace pvi

#endif
