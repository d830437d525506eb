#include "cuda/convert/records/decode_plain.cuh"
#include "cuda/convert/records/encode_plain.cuh"

pvi_entry pvi_plain_records_entry(pvi_kernel kernel) {
    if (kernel.family == PVI_KERNEL_ENCODE_PLAIN) {
        return pvi::both_entries<pvi::EncodePlainKernel>();
    }
    return pvi::with_width<8, 16, 32>(kernel.from_bits, [](auto width) {
        return pvi::both_entries<pvi::DecodePlainKernel<width.value>>();
    });
}
