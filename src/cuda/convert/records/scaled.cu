#include "cuda/convert/records/decode_scaled.cuh"
#include "cuda/convert/records/encode_scaled.cuh"

pvi_entry pvi_scaled_records_entry(pvi_kernel kernel) {
    return pvi::with_width<16, 32>(kernel.from_bits, [&](auto width) {
        return kernel.family == PVI_KERNEL_ENCODE_SCALED
                   ? pvi::both_entries<pvi::EncodeScaledKernel<width.value>>()
                   : pvi::both_entries<pvi::DecodeScaledKernel<width.value>>();
    });
}
