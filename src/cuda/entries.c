/* The list of compiled kernels. A build without CUDA leaves this file out. */
#include "cuda/device/entry.h"

pvi_entry pvi_entry_of(pvi_kernel kernel) {
    switch (kernel.family) {
    case PVI_KERNEL_ROWS:
        return kernel.from_bits <= 16 ? pvi_rows_from_16_or_fewer_entry(kernel)
                                      : pvi_rows_from_32_or_64_entry(kernel);
    case PVI_KERNEL_LOOKUP:
        return pvi_lookup_entry(kernel);
    case PVI_KERNEL_ANY_ROWS:
        return kernel.from_bits ? pvi_extended_rows_entry() : pvi_any_rows_entry();
    case PVI_KERNEL_PERMUTE:
        return kernel.from_bits <= 8 ? pvi_permute_from_8_or_fewer_entry(kernel)
                                     : pvi_permute_from_16_or_more_entry(kernel);
    case PVI_KERNEL_TILE_F32:
        return pvi_tile_f32_entry();
    case PVI_KERNEL_TILE_F64:
        return pvi_tile_f64_entry();
    case PVI_KERNEL_STEP_COPY:
        return pvi_step_copy_entry();
    case PVI_KERNEL_INDICES:
        return pvi_index_entry();
    case PVI_KERNEL_DECODE_PLAIN:
    case PVI_KERNEL_ENCODE_PLAIN:
        return pvi_plain_records_entry(kernel);
    case PVI_KERNEL_DECODE_SCALED:
    case PVI_KERNEL_ENCODE_SCALED:
        return pvi_scaled_records_entry(kernel);
    case PVI_KERNEL_FUSED_SHORT:
    case PVI_KERNEL_FUSED_LONG:
        return pvi_fused_entry(kernel);
    case PVI_KERNEL_REDUCE_RUNS:
        return pvi_reduce_runs_entry(kernel);
    case PVI_KERNEL_REDUCE_COLUMNS:
        return pvi_reduce_columns_entry(kernel);
    case PVI_KERNEL_REDUCE_GENERAL:
        return pvi_reduce_general_entry();
    case PVI_KERNEL_REDUCE_JOIN:
        return pvi_reduce_join_entry();
    default:
        return pvi_general_entry();
    }
}
