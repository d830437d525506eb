#include "cuda/convert/records/decode_plain.cuh"
#include "cuda/convert/records/encode_plain.cuh"

pvi_entry pvi_plain_records_entry(pvi_kernel kernel) {
    return pvi::with_width<0, 1>(kernel.from_bits, [&](auto converts) {
        return kernel.family == PVI_KERNEL_ENCODE_PLAIN
                   ? pvi::both_entries<pvi::EncodePlainKernel<converts.value>>()
                   : pvi::both_entries<pvi::DecodePlainKernel<converts.value>>();
    });
}
