/* Any descriptors as a call. Each goes through validation and planning. If its views lie in the
 * arena it also runs, on each back end: refused, it must write nothing, and accepted, it must
 * leave the bytes that the oracle does. */
#include "support/oracle.h"
#include "support/support.h"

#include "base/integers.h"
#include "base/large.h"

#include <math.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    SLOT_BYTES = 2048,
    ARENA_BYTES = PVT_ROLE_COUNT * SLOT_BYTES,
    MAX_ELEMENTS = 600
};

static _Alignas(64) uint8_t before[ARENA_BYTES];
static _Alignas(64) uint8_t wanted[ARENA_BYTES];
static uint8_t
    *arena; /* managed memory if there is an emulated GPU, so that it serves both sides */

/* The input is read as choices, of which zero is always a valid one, and is padded with zeros. */
typedef struct reader {
    const uint8_t *data;
    size_t left;
} reader;

static uint64_t take(reader *in, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes && in->left > 0; i++, in->left--) {
        value |= (uint64_t)*in->data++ << 8 * i;
    }
    return value;
}

static bool rarely(reader *in) {
    return take(in, 1) == 255;
}

/* Mostly below `limit`; sometimes beside a power of two of either sign, or anything. */
static int64_t take_number(reader *in, int64_t limit) {
    const int64_t choice = (int64_t)take(in, 1);
    if (choice < 252) {
        return choice % limit;
    }
    if (choice == 255) {
        return (int64_t)take(in, 8);
    }
    const uint64_t detail = take(in, 1);
    const uint64_t number = ((uint64_t)1 << detail % 64) + detail / 64 - 2;
    return (int64_t)(choice == 254 ? 0 - number : number);
}

static double take_real(reader *in) {
    return rarely(in) ? pvi_bits_f64(take(in, 8)) : 1 + (int8_t)take(in, 1) / 8.0;
}

static pv_dtype take_type(reader *in, pv_dtype complex) {
    static const pv_dtype floats[] = {PV_F32,    PV_F16,  PV_BF16,     PV_F64,
                                      PV_E4M3FN, PV_E5M2, PV_E4M3FNUZ, PV_E5M2FNUZ,
                                      PV_E2M3,   PV_E3M2, PV_E2M1,     PV_E8M0};
    const uint64_t choice = take(in, 1);
    const uint64_t detail = take(in, 1);
    const int bits = detail % 33 == 32 ? 64 : (int)(detail % 33) + 1;
    const pv_dtype kinds[] = {floats[detail % PVT_COUNT(floats)], pv_uint(bits), pv_int(bits)};
    if (choice == 255) {
        return (pv_dtype)take(in, 4) | 1;
    }
    return kinds[choice % 3] | (choice & 4 ? PV_BE : 0) |
           (choice == 254 ? complex ^ PV_COMPLEX : complex);
}

/* Dense steps in some order, each then padded, flipped or replaced. The sums wrap on purpose. */
static void take_steps(reader *in, pv_view *view) {
    const int first = (int)take(in, 1);
    uint64_t span = (uint64_t)pv_dtype_bits(view->dtype);
    for (int place = view->rank - 1; place >= 0; place--) {
        const int axis = (place + first) % view->rank;
        const uint64_t manner = take(in, 1);
        const uint64_t step = (manner & 1 ? 0 : span) + (uint64_t)take_number(in, 70);
        view->pitch[axis] = (int64_t)(manner & 2 ? 0 - step : step) >> 3;
        view->pitch_bits[axis] = (uint8_t)((manner & 2 ? 0 - step : step) & 7);
        span = step * (uint64_t)view->extent[axis];
    }
}

static void take_view(reader *in, pv_view *view, int role) {
    const uint64_t where = take(in, 1);
    const int64_t slot = where & 1 ? (int64_t)(where >> 1) % PVT_ROLE_COUNT : role;
    const uint64_t start = take(in, 1);
    view->data = arena + slot * SLOT_BYTES + SLOT_BYTES / 4 + start / 8;
    view->bit_offset = (uint8_t)(start % 8);
    view->flags = where == 254 ? PV_READ_ONLY : 0;
    take_steps(in, view);
    if (rarely(in)) {
        /* Any one byte of the descriptor, but for the pointer. */
        const size_t byte = sizeof view->data + take(in, 1) % (sizeof *view - sizeof view->data);
        ((uint8_t *)view)[byte] = (uint8_t)take(in, 1);
        view->dtype += view->dtype == 0;
    }
}

static void take_param(reader *in, pvt_call *call, int role, const pv_view *shape) {
    pv_param *param = pvt_param(&call->opt, role);
    pv_view *view = &call->view[role];
    const uint64_t manner = take(in, 1);
    param->kind = (int32_t)(manner % 3);
    if (role == PVT_SCALE && pvt_computes_scales(call) && manner < 240) {
        param->kind = PV_PARAM_VIEW;
    }
    if (param->kind == PV_PARAM_VALUE) {
        param->value = take_real(in);
    }
    if (param->kind != PV_PARAM_VIEW) {
        return;
    }
    view->dtype = take_type(in, 0);
    view->rank = manner & 4 ? 0 : shape->rank;
    for (int axis = 0; axis < view->rank; axis++) {
        param->block[axis] = take_number(in, 40);
        const bool varies = take(in, 1) % 2 == 0 && shape->extent[axis] >= 0;
        view->extent[axis] =
            varies ? pvi_ceil_div(shape->extent[axis], pvi_max(param->block[axis], 1)) : 1;
    }
    take_view(in, view, role);
}

static void take_options(reader *in, pvt_call *call, const pv_view *shape) {
    pv_options *opt = &call->opt;
    const uint64_t extras = take(in, 1);
    opt->flags = (uint32_t)take_number(in, 64);
    opt->rounding = (int32_t)take_number(in, 6);
    opt->threads = (int32_t)(take(in, 1) % 3);
    opt->seed = (uint64_t)take_number(in, 9);
    opt->first_index = (uint64_t)take_number(in, 9);
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        take_param(in, call, role, shape);
    }
    if (extras & 1) {
        call->view[PVT_LOW] = *shape;
        call->view[PVT_LOW].dtype = take_type(in, shape->dtype);
        take_view(in, &call->view[PVT_LOW], PVT_LOW);
    }
    if (extras & 2) {
        call->view[PVT_CLIPPED].dtype = PV_U64;
        take_view(in, &call->view[PVT_CLIPPED], PVT_CLIPPED);
    }
    opt->level_count = extras & 4 ? 2 << (extras >> 3) % 8 : 0;
    for (int code = 0; code < opt->level_count; code++) {
        call->levels[code] = code < 4 ? (float)take_real(in) : (float)(code * 7 % 23 - 11);
    }
}

/* Few random options suit their call, so most inputs have the plainest mismatches taken out. */
static void suit_options_to_op(pvt_call *call) {
    pv_options *opt = &call->opt;
    const bool computes = pvt_computes_scales(call);
    const bool has_arithmetic = computes || call->op == PV_OP_PROMOTE || call->op == PV_OP_QUANTIZE;
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        if (!has_arithmetic || (computes && role == PVT_OFFSET)) {
            *pvt_param(opt, role) = (pv_param){0};
            call->view[role] = (pv_view){0};
        }
    }
    opt->level_count = has_arithmetic ? opt->level_count : 0;
    opt->flags &= has_arithmetic && !computes ? ~0U : ~(uint32_t)PV_SCALE_IS_GAIN;
    opt->flags &=
        call->op == PV_OP_UNPACK || call->op == PV_OP_PACK ? ~0U : ~(uint32_t)PV_ALIGN_MSB;
}

static void take_call(reader *in, pvt_call *call) {
    call->op = (int)(take(in, 1) % PVT_OP_COUNT);
    call->method = (pv_method)take_number(in, 4);
    pv_view shape = {.dtype = take(in, 1) & 1 ? PV_COMPLEX : 0};
    shape.rank = (int32_t)(take(in, 1) % (PV_MAX_RANK + 1));
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.extent[axis] = take_number(in, shape.rank < 3 ? 252 : 7);
        shape.extent[axis] ^= shape.extent[axis] >> 1 == 0; /* so that 0 gives 1 */
    }
    for (int role = PVT_DST; role <= PVT_SRC; role++) {
        call->view[role] = shape;
        call->view[role].dtype = take_type(in, shape.dtype);
        take_view(in, &call->view[role], role);
    }
    call->target = call->view[PVT_DST].dtype;
    if (call->op == PVT_OP_FILL) {
        call->fill = take_real(in);
        call->view[PVT_SRC] = (pv_view){0};
        return;
    }
    if (call->op == PVT_OP_SCALES) {
        call->view[PVT_DST] = (pv_view){0};
    }
    take_options(in, call, &shape);
    if (!rarely(in)) {
        suit_options_to_op(call);
    }
}

static void require(bool holds, const pvt_call *call, const char *fault) {
    if (!holds) {
        (void)fprintf(stderr, "on %s, %s (last error: %s)\n", pvt_current_backend()->name, fault,
                      pv_last_error());
        pvt_call_print(call);
        abort();
    }
}

/* The bytes of a valid view, counted from the start of the arena. */
static void find_span(const pv_view *view, int64_t *first_byte, int64_t *span_bytes) {
    (void)pv_view_span(view, first_byte, span_bytes);
    *first_byte += (const uint8_t *)view->data - arena;
}

/* An invalid view may stay, since it must be refused. */
static bool is_safe_to_run(const pvt_call *call) {
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        const pv_view *view = &call->view[role];
        int64_t first = 0;
        int64_t size = 0;
        if (pv_view_count(view) > 0) {
            find_span(view, &first, &size);
        }
        if (first < 0 || first + size > ARENA_BYTES || pv_view_count(view) > MAX_ELEMENTS) {
            return false;
        }
    }
    return true;
}

/* Lets AddressSanitizer see a read outside the views' spans, to within its 8 bytes. */
static void open_only_the_spans(const pvt_call *call) {
    ASAN_POISON_MEMORY_REGION(arena, ARENA_BYTES);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        int64_t first;
        int64_t size;
        if (pv_view_count(&call->view[role]) > 0) {
            find_span(&call->view[role], &first, &size);
            ASAN_UNPOISON_MEMORY_REGION(arena + first, (size_t)size);
        }
    }
}

/* A view whose space has been spoiled keeps it, and so the call stays as it is. */
static pvt_call sent_to(const pvt_backend *backend, const pvt_call *call) {
    pvt_call sent = *call;
    for (int role = 0; role < PVT_ROLE_COUNT && backend->space != PV_HOST; role++) {
        if (call->view[role].space != PV_HOST || call->view[role].device != 0) {
            return *call;
        }
        sent.view[role].space = PV_MANAGED;
    }
    return sent;
}

static void run_everywhere(const pvt_call *call) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    pvt_call model = *call;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(call, role)) {
            model.view[role].data = wanted + ((uint8_t *)call->view[role].data - arena);
        }
    }
    memcpy(wanted, before, sizeof wanted);
    pv_status status = PV_OK;
    for (int i = 0; i < count && status == PV_OK; i++) {
        pvt_use_backend(&backends[i]);
        memcpy(arena, before, ARENA_BYTES);
        open_only_the_spans(call);
        const pvt_call sent = sent_to(&backends[i], call);
        status = pvt_call_run(&sent);
        require(pv_stream_sync(NULL) == PV_OK, call, "the GPU failed");
        ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
        require(status == PV_OK || i == 0, call, "a call that the reference ran was refused");
        if (status == PV_OK && i == 0) {
            pvt_oracle_run(&model);
        }
        if (status == PV_OK) {
            pvt_excuse_nans(call, &model);
        }
        require(memcmp(arena, wanted, ARENA_BYTES) == 0, call,
                status == PV_OK ? "the result is wrong" : "a refused call wrote");
    }
}

static pv_status reshape_somehow(reader *in, pv_view *out, const pv_view *view) {
    const uint64_t which = take(in, 1) % 10;
    const int32_t axis = (int32_t)take_number(in, PV_MAX_RANK + 1);
    int64_t number[PV_MAX_RANK];
    for (int i = 0; i < PV_MAX_RANK; i++) {
        number[i] = take_number(in, 40);
    }
    switch (which) {
    case 0:
        return pv_view_slice(out, view, axis, number[0], number[1], number[2]);
    case 1:
        return pv_view_index(out, view, axis, number[0]);
    case 2:
        return pv_view_flip(out, view, axis);
    case 3:
        return pv_view_broadcast(out, view, axis, number);
    case 4:
        return pv_view_reshape(out, view, axis, number);
    case 5:
        return pv_view_split(out, view, axis, number[0]);
    case 6:
        return pv_view_merge(out, view, axis);
    case 7:
        return pv_view_reinterpret(out, view, take_type(in, 0));
    case 8:
        return pv_view_as_real(out, view);
    default:
        return pv_view_as_complex(out, view);
    }
}

/* No view operation may reach a byte outside the view that it was given. */
static void check_reshaping(reader *in, const pvt_call *call) {
    const pv_view *view = &call->view[PVT_SRC];
    pv_view out = {0};
    char text[PV_DESCRIPTION_SIZE];
    if (reshape_somehow(in, &out, view) != PV_OK) {
        require(out.dtype == 0, call, "a refused view operation wrote its result");
        return;
    }
    require(strncmp(pv_view_describe(&out, text, sizeof text), "invalid", 7) != 0, call, text);
    int64_t first[2];
    int64_t size[2];
    find_span(view, &first[0], &size[0]);
    find_span(&out, &first[1], &size[1]);
    require(size[1] == 0 || (first[1] >= first[0] && first[1] + size[1] <= first[0] + size[0]),
            call, text);
}

static uint8_t *new_arena(void) {
    static pv_buffer buffer;
    const pv_space space = pv_device_count() > 0 ? PV_MANAGED : PV_HOST;
    if (pv_alloc(&buffer, PV_U8, space, 0, 1, (const int64_t[]){ARENA_BYTES}, 0) != PV_OK) {
        abort();
    }
    return buffer.memory;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena = arena ? arena : new_arena();
    reader in = {data, size};
    pvt_call call = {0};
    pvi_treat_as_large(take(&in, 1) & 1);
    take_call(&in, &call);
    check_reshaping(&in, &call);
    if (call.op <= PV_OP_COPY) {
        const pv_options opt = pvt_call_options(&call);
        pv_explanation plan = {.rank = -1};
        const pv_status status =
            pv_explain(&plan, call.op, &call.view[PVT_DST], &call.view[PVT_SRC], &opt);
        require((status == PV_OK) == (plan.rank >= 0) && plan.rank <= PV_MAX_RANK + 1, &call,
                "the explanation is wrong");
    }
    if (is_safe_to_run(&call)) {
        pvt_random_bytes(&(pvt_rng){take(&in, 1)}, before, sizeof before);
        run_everywhere(&call);
    }
    return 0;
}
