#include "cuda/convert/any_rows/kernel.cuh"

pvi_entry pvi_any_rows_entry(void) {
    pvi_entry entry = pvi::both_entries<pvi::AnyRowsKernel>();
    entry.paired = entry.direct;
    return entry;
}
