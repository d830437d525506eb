/* Any call of the library as a plain value, to be run by the library or by the oracle. */
#ifndef PVT_CALL_H
#define PVT_CALL_H

#include <pitchview/pitchview.h>

/* The calls that pv_op leaves out. */
enum pvt_op {
    PVT_OP_FILL = PV_OP_ENCODE + 1,
    PVT_OP_SCALES,
    PVT_OP_COUNT
};

enum pvt_role {
    PVT_DST,
    PVT_SRC,
    PVT_LOW,
    PVT_SCALE,
    PVT_ZERO_POINT,
    PVT_OFFSET,
    PVT_GLOBAL_SCALE,
    PVT_SRC_INDEX,
    PVT_DST_INDEX,
    PVT_TABLE,
    PVT_CLIPPED,
    PVT_ROLE_COUNT
};

typedef struct pvt_call {
    int op; /* a pv_op or a pvt_op */
    pv_method method;
    double fill;
    pv_dtype target;              /* dst's type, or the one that scales are computed for */
    pv_view view[PVT_ROLE_COUNT]; /* with type 0 where there is none */
    pv_options opt;               /* its pointers are NULL; they follow from the other members */
    float levels[256];
    char format[2800]; /* for PV_OP_DECODE and PV_OP_ENCODE; any record fits */
} pvt_call;

extern const char *const pvt_op_names[PVT_OP_COUNT];
extern const char *const pvt_role_names[PVT_ROLE_COUNT];

static inline bool pvt_has(const pvt_call *call, int role) {
    return call->view[role].dtype != 0;
}

static inline bool pvt_computes_scales(const pvt_call *call) {
    return call->op == PVT_OP_SCALES || call->op == PV_OP_QUANTIZE_AUTO;
}

/* Whether a plan or a batch can hold it. */
static inline bool pvt_is_job(const pvt_call *call) {
    return call->op <= PV_OP_ENCODE;
}

static inline bool pvt_has_format(const pvt_call *call) {
    return call->op == PV_OP_DECODE || call->op == PV_OP_ENCODE;
}

static inline bool pvt_has_index(const pvt_call *call) {
    return pvt_has(call, PVT_SRC_INDEX) || pvt_has(call, PVT_DST_INDEX);
}

/* Whether dst and src may differ in their extents. */
static inline bool pvt_moves_elements(const pvt_call *call) {
    return pvt_has_index(call) || (call->opt.flags & PV_PAD);
}

static inline bool pvt_counts_values(const pvt_call *call) {
    return call->op != PV_OP_PROMOTE && call->op != PV_OP_DECODE;
}

/* Whether the call has a counter, and a use for it. */
static inline bool pvt_counts(const pvt_call *call) {
    return pvt_has(call, PVT_CLIPPED) && pvt_has(call, PVT_DST) &&
           (pvt_counts_values(call) || pvt_has_index(call));
}

/* For the roles PVT_SCALE to PVT_GLOBAL_SCALE. Like strchr(), it drops `const`. */
static inline pv_param *pvt_param(const pv_options *opt, int role) {
    const pv_param *const all[] = {&opt->scale, &opt->zero_point, &opt->offset, &opt->global_scale};
    return (pv_param *)all[role - PVT_SCALE];
}

/* The side that low_bits or the format belongs to, PVT_DST or PVT_SRC. */
int pvt_packed_side(const pvt_call *call);

/* The side whose positions a role's view follows along the axis of the indices. It is -1 for a view
 * that is the same for all steps. */
int pvt_indexed_side(const pvt_call *call, int role);

/* The side whose shape the parameters have, in a call with indices. */
int pvt_param_side(const pvt_call *call);

static inline int pvt_index_role(int side) {
    return side == PVT_DST ? PVT_DST_INDEX : PVT_SRC_INDEX;
}

/* The extents that the call converts: those of its values, with the steps along an indexed axis. */
pv_view pvt_converted_shape(const pvt_call *call);

bool pvt_is_written(const pvt_call *call, int role);

/* The type of one side's whole codes, with its low piece. */
pv_dtype pvt_whole_type(const pvt_call *call, int side);

/* Its options, which point into it. */
pv_options pvt_call_options(const pvt_call *call);

/* The call as a job, which points into it and to `opt`. This sets `*opt` to the call's options. */
pv_job pvt_call_job(const pvt_call *call, pv_options *opt);

/* Bindings to the data of those of its views whose role has a bit in `roles`. */
pv_bindings pvt_call_bindings(const pvt_call *call, unsigned roles);

/* Makes the call, on the default stream. */
pv_status pvt_call_run(const pvt_call *call);

/* Describes it on stderr. */
void pvt_call_print(const pvt_call *call);

#endif
