/* Calls that random drawing seldom or never makes, each of which takes a path of its own. */
#include "differential/trial.h"

#include "base/integers.h"

typedef struct operand {
    pv_dtype dtype;
    int64_t step_bits[PV_MAX_RANK];
} operand;

typedef struct directed {
    pv_op op;
    uint32_t flags;
    int64_t rows;
    int64_t columns;
    int64_t block; /* of the scale, along a row */
    operand operands[PVT_SCALE + 1];
} directed;

static const directed cases[] = {
    /* Millions of elements in aligned rows of an awkward length: a GPU takes their ends apart. */
    {PV_OP_QUANTIZE,
     0,
     513,
     8195,
     128,
     {{PV_I4, {32896, 4}}, {PV_BF16, {131200, 16}}, [PVT_SCALE] = {PV_F32, {2080, 32}}}},
    /* Two pieces in different orders, so that no cut between threads parts the bytes of both. */
    {PV_OP_PACK, 0, 301, 203, 0, {{PV_U8, {1624, 8}}, {PV_U16, {3248, 16}}, {PV_U2, {2, 602}}}},
    {PV_OP_PACK, 0, 301, 203, 0, {{PV_U1, {203, 1}}, {PV_U8, {1624, 8}}, {PV_U4, {812, 4}}}},
    /* Conjugates of one-bit samples, in rows and transposed. */
    {PV_OP_UNPACK, PV_CONJUGATE, 8, 512, 0, {{PV_CI8, {8192, 16}}, {PV_CI1, {1024, 2}}}},
    {PV_OP_UNPACK, PV_CONJUGATE, 8, 512, 0, {{PV_CI32, {32768, 64}}, {PV_CI1, {2, 16}}}},
    {PV_OP_CONVERT, PV_CONJUGATE, 8, 512, 0, {{PV_CI16, {16384, 32}}, {PV_CI1, {1024, 2}}}},
    /* Rows of 4 that share their end bytes are too short to be cut between GPU tiles. */
    {PV_OP_CONVERT, 0, 2688, 4, 0, {{PV_I2, {770, 256}}, {PV_I8, {32, 8}}}},
};

/* Each runs as a small job and as a large one, except the first, which is large already. */
int64_t pvt_directed_count(void) {
    return 2 * (int64_t)PVT_COUNT(cases) - 1;
}

void pvt_directed_trial(pvt_trial *trial, int64_t number) {
    const directed *chosen = &cases[(number + 1) / 2];
    pvt_call *call = &trial->call;
    call->op = chosen->op;
    call->target = chosen->operands[PVT_DST].dtype;
    call->opt = (pv_options){.flags = chosen->flags, .threads = number % 2 == 0 ? 3 : 1};
    trial->as_large = number % 2 == 0;
    for (int role = PVT_DST; role <= PVT_SCALE; role++) {
        const operand *given = &chosen->operands[role];
        if (given->dtype == 0) {
            continue;
        }
        pv_view *view = &call->view[role];
        *view =
            (pv_view){.dtype = given->dtype, .rank = 2, .extent = {chosen->rows, chosen->columns}};
        if (role == PVT_SCALE) {
            call->opt.scale = (pv_param)PV_BLOCKS(NULL, 1, chosen->block);
            view->extent[1] = pvi_ceil_div(chosen->columns, chosen->block);
        }
        pvt_place(trial, role, given->step_bits, 0);
        trial->region[role].guard = PVT_GUARD_START;
        trial->region[role].gpu_space = PV_DEVICE;
    }
}
