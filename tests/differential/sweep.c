/* Every pair of a list of types that holds each kind and each class of width, in three layouts. */
#include "differential/trial.h"

#include "base/integers.h"

static const pv_dtype types[] = {
    PV_I1,   PV_U1 | PV_BE, PV_U2,          PV_I2 | PV_BE, PV_U4,          PV_I4,
    PV_U8,   PV_I8,         PV_I4 | PV_BE,  PV_U10,        PV_U12,         PV_I12 | PV_BE,
    PV_U14,  PV_U16,        PV_I16,         PV_I24,        PV_I16 | PV_BE, PV_U24 | PV_BE,
    PV_U32,  PV_I32,        PV_U64,         PV_I64,        PV_F16,         PV_BF16,
    PV_F32,  PV_F64,        PV_F32 | PV_BE, PV_E4M3FN,     PV_E5M2,        PV_E4M3FNUZ,
    PV_E2M3, PV_E3M2,       PV_E5M2FNUZ,    PV_E2M1,       PV_E8M0};

enum layout {
    ALIGNED_ROWS,
    UNALIGNED_ROWS,
    TRANSPOSED,
    LAYOUT_COUNT
};

/* With the types above, these make every width from 1 to 32 one side of some pair. */
enum {
    TYPE_COUNT = PVT_COUNT(types),
    LISTED_PAIRS = TYPE_COUNT * TYPE_COUNT,
    WIDTH_PAIRS = 32 * 2 * 2 * 2
};

int64_t pvt_sweep_count(void) {
    return (int64_t)(LISTED_PAIRS + WIDTH_PAIRS) * LAYOUT_COUNT;
}

static void choose_types(pvt_call *call, int pair) {
    pv_dtype from = types[pair / TYPE_COUNT % TYPE_COUNT];
    pv_dtype to = types[pair % TYPE_COUNT];
    if (pair >= LISTED_PAIRS) {
        const int choice = pair - LISTED_PAIRS;
        const int bits = choice / 8 + 1;
        const pv_dtype packed =
            (choice & 1 ? pv_int(bits) : pv_uint(bits)) | (choice & 2 ? PV_BE : 0);
        from = choice & 4 ? packed : PV_F32;
        to = choice & 4 ? PV_F32 : packed;
    }
    call->view[PVT_SRC].dtype = from;
    call->view[PVT_DST].dtype = call->target = to;
}

static void place(pvt_trial *trial, int role, enum layout layout) {
    pv_view *view = &trial->call.view[role];
    const int64_t bits = pv_dtype_bits(view->dtype);
    const int along = layout == TRANSPOSED && role == PVT_SRC ? 0 : 1;
    const int64_t row_bits = view->extent[along] * bits;
    int64_t step[PV_MAX_RANK] = {0};
    step[along] = bits;
    step[1 - along] =
        layout == UNALIGNED_ROWS ? pvi_round_up(row_bits, 16) + 8 : pvi_round_up(row_bits, 256);
    pvt_place(trial, role, step, layout == UNALIGNED_ROWS ? 24 + 16 * role : 0);
    trial->region[role].guard = layout == UNALIGNED_ROWS ? PVT_GUARD_END : PVT_GUARD_START;
    trial->region[role].gpu_space = PV_DEVICE;
}

void pvt_sweep_trial(pvt_trial *trial, int64_t number) {
    const enum layout layout = (enum layout)(number % LAYOUT_COUNT);
    const pv_view rows = {.rank = 2, .extent = {3, 555}};
    const pv_view square = {.rank = 2, .extent = {67, 37}};
    trial->call.op = PV_OP_CONVERT;
    trial->call.opt.threads = 1;
    trial->call.view[PVT_DST] = trial->call.view[PVT_SRC] = layout == TRANSPOSED ? square : rows;
    choose_types(&trial->call, (int)(number / LAYOUT_COUNT));
    place(trial, PVT_DST, layout);
    place(trial, PVT_SRC, layout);
    trial->as_large = number % 2 == 0;
}
