/* Any descriptors as a call of pv_measure(), on each back end. Refused, it must write nothing.
 * Accepted, it must write only its outputs, and the exact statistics must be those of the first
 * back end, which is the reference loop. */
#include "fuzz/arena.h"

#include "base/large.h"

#include <math.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static _Alignas(64) uint8_t before[ARENA_BYTES];
static _Alignas(64) uint8_t wanted[ARENA_BYTES];

static const pv_view *output_of(const pvt_call *call, int role) {
    return pvt_has(call, role) ? &call->view[role] : NULL;
}

static pv_status measure(const pvt_call *call) {
    const pv_stats out = {.min = output_of(call, MIN_ROLE),
                          .max = output_of(call, MAX_ROLE),
                          .mean = output_of(call, MEAN_ROLE),
                          .std = output_of(call, STD_ROLE),
                          .count = output_of(call, COUNT_ROLE)};
    pv_options opt = call->opt;
    opt.levels = opt.level_count != 0 ? call->levels : NULL;
    opt.low_bits = output_of(call, PVT_LOW);
    return pv_measure(&out, &call->view[PVT_SRC], &opt, NULL);
}

/* Copies an output's entries from one copy of the arena to another. With `only_nans` it copies
 * those that are NaN in both. */
static void copy_output(uint8_t *to, uint8_t *from, const pvt_call *call, int role,
                        bool only_nans) {
    const pv_view dst = moved_to(to, call).view[role];
    const pv_view src = moved_to(from, call).view[role];
    pvt_cursor at = {0};
    for (bool more = pv_view_count(&dst) > 0; more; more = pvt_advance(&at, &dst)) {
        const uint64_t code = pvt_get(&src, &at);
        if (!only_nans || (isnan(pvt_value_of(src.dtype, code)) &&
                           isnan(pvt_value_of(dst.dtype, pvt_get(&dst, &at))))) {
            pvt_put(&dst, &at, code);
        }
    }
}

static void run_everywhere(const pvt_call *call) {
    static const int roles[] = {MIN_ROLE, MAX_ROLE, MEAN_ROLE, STD_ROLE, COUNT_ROLE};
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    memcpy(wanted, before, ARENA_BYTES);
    for (int i = 0; i < count; i++) {
        pvt_use_backend(&backends[i]);
        memcpy(arena, before, ARENA_BYTES);
        open_only_the_spans(call, arena);
        const pvt_call sent = sent_to(&backends[i], call);
        const pv_status status = measure(&sent);
        require(pv_stream_sync(NULL) == PV_OK, call, "the GPU failed");
        ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
        if (status != PV_OK) {
            require(i == 0, call, "a valid call was refused");
            require(memcmp(arena, before, ARENA_BYTES) == 0, call, "a refused call wrote");
            return;
        }
        for (int k = 0; k < PVT_COUNT(roles); k++) {
            const bool is_exact = roles[k] != MEAN_ROLE && roles[k] != STD_ROLE;
            copy_output(wanted, arena, call, roles[k], i > 0 && is_exact);
        }
        require(memcmp(arena, wanted, ARENA_BYTES) == 0, call, "the result is wrong");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    prepare_arena();
    reader in = {data, size, arena};
    pvt_call call = {0};
    pvi_treat_as_large(take(&in, 1) & 1);
    take_measuring(&in, &call);
    if (is_safe_to_run(&call)) {
        pvt_random_bytes(&(pvt_rng){take(&in, 1)}, before, sizeof before);
        run_everywhere(&call);
    }
    return 0;
}
