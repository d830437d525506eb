#include "cuda/convert/any_rows/kernel.cuh"

pvi_entry pvi_any_rows_entry(void) {
    return pvi::any_rows_entry<false>();
}
