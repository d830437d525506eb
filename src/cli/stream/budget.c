/* The shares of --memory, in eighths. */
#include "cli/stream/budget.h"

budget budget_of(const request *req) {
    const int64_t eighth = req->memory_bytes / 8;
    return (budget){.work_bytes = 5 * eighth,
                    .held_bytes = 4 * eighth,
                    .table_bytes = eighth,
                    .tile_bytes = min_of(eighth, 4 << 20),
                    .gap_bytes = min_of(eighth / 32, 4096)};
}
