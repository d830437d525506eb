/* Holds the switch that large.h describes. */
#include "base/large.h"

#include <stdatomic.h>

static atomic_bool always_large;

void pvi_treat_as_large(bool always) {
    atomic_store_explicit(&always_large, always, memory_order_relaxed);
}

bool pvi_is_always_large(void) {
    return atomic_load_explicit(&always_large, memory_order_relaxed);
}
