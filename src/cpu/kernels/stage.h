/* A stage is one pass over a buffer of lanes: a kernel, and the arguments that it runs with. */
#ifndef PVI_CPU_KERNELS_STAGE_H
#define PVI_CPU_KERNELS_STAGE_H

#include "cpu/kernels/lanes.h"

#include <pitchview/convert.h>

enum {
    PVI_UNIFORM_SHIFT = 62, /* The shift of a pvi_broadcast that has one value for all lanes. */
    PVI_NO_ROUNDING = PV_ROUND_STOCHASTIC + 1,
    PVI_TABLE_ENTRIES = 16 /* The entries that one byte shuffle can look up. */
};

/* A parameter's values: that of lane i is values[i >> shift]. The shift is 0, or so large that the
 * lanes of any vector share one value. */
typedef struct pvi_broadcast {
    const void *values;
    int shift;
    int param; /* Which pvi_param this is, if any, so that a run can redirect it to a view. */
} pvi_broadcast;

/* The kinds of lanes that one stage decodes to f32, or encodes from it. */
enum pvi_lane_kind {
    PVI_LANE_F32,
    PVI_LANE_U8,
    PVI_LANE_I8,
    PVI_LANE_U16,
    PVI_LANE_I16,
    PVI_LANE_I32,
    PVI_LANE_F16,
    PVI_LANE_BF16,
    PVI_LANE_MINIFLOAT, /* A signed float of 8 bits or fewer. */
    PVI_LANE_POWER,     /* e8m0. */
    PVI_LANE_SIGN       /* i1, for encoding only. */
};

static inline bool pvi_is_half(int kind) {
    return kind == PVI_LANE_F16 || kind == PVI_LANE_BF16;
}

/* Whether one stage also converts this kind of lane to and from f16 and bf16. */
static inline bool pvi_takes_halves(int kind) {
    return kind == PVI_LANE_U8 || kind == PVI_LANE_I8 || kind == PVI_LANE_MINIFLOAT;
}

/* Whether one stage decodes it to those. */
static inline bool pvi_gives_halves(int kind) {
    return pvi_takes_halves(kind) || kind == PVI_LANE_U16 || kind == PVI_LANE_I16;
}

/* Whether one stage encodes it from those. */
static inline bool pvi_encodes_halves(int kind) {
    return pvi_takes_halves(kind) || kind == PVI_LANE_SIGN;
}

/* Whether the encoder of this kind of lane can also add a zero point. */
static inline bool pvi_takes_zero_point(int kind) {
    return kind == PVI_LANE_U8 || kind == PVI_LANE_I8;
}

/* The arguments of a stage that takes or gives floats. Each kernel uses some of them. */
typedef struct pvi_float_args {
    pvi_broadcast subtract;
    pvi_broadcast scale;
    pvi_broadcast add;
    const float *randoms; /* A result of pvi_random() for each lane. */
    double low;           /* With `high`, the range of values that are not clipped. */
    double high;
    double missing;      /* The value that stands for NaN. */
    pvi_format format;   /* The format that is decoded, encoded or rounded to. */
    uint8_t kind;        /* The pvi_lane_kind of the codes. */
    uint8_t float_kind;  /* That of the other side: F32, or a half where the kernel takes that. */
    uint8_t rounding;    /* A pv_rounding, or PVI_NO_ROUNDING. */
    bool scales;         /* At least one of `subtract`, `scale` and `add` has an effect. */
    bool only_scales;    /* Only `scale` has. */
    bool has_zero_point; /* The encoder takes `add` as a zero point. */
    bool zero_point_is_small; /* That zero point is a whole number below 256 in magnitude. */
    bool divide;              /* The stage divides by `scale`. */
    bool saturate;
    bool keeps_nan; /* Rounding leaves a NaN as it is. */
    bool last;      /* No other rounding follows; see pvi_integer_to_double(). */
} pvi_float_args;

/* The stage computes clamp(lane ^ flip, low, high) + add, unsigned. `flip` and `add` have one value
 * for the even lanes and one for the odd. */
typedef struct pvi_clamp_args {
    uint64_t flip[2];
    uint64_t add[2];
    uint64_t low;
    uint64_t high;
} pvi_clamp_args;

/* One of the two shifts is 0. */
typedef struct pvi_shift_args {
    int left;
    int right;
} pvi_shift_args;

typedef struct pvi_table_args {
    const void *entries;
    int count;
} pvi_table_args;

/* A table that the caller gave. Entry i lies `start + i * step` bits from `data`. */
typedef struct pvi_list_args {
    const uint8_t *data;
    int64_t start;
    int64_t step;
    pvi_format format;
    int index_bits;
} pvi_list_args;

static inline bool pvi_list_is_lanes(const pvi_list_args *list) {
    return pvi_is_lane_format(list->format) && list->step == list->format.bits &&
           list->start % 8 == 0;
}

enum {
    PVI_PAD_BYTES = 1024, /* The most that follows a row, and the most that a period writes. */
    PVI_PAD_SEGMENTS = PVI_PAD_BYTES / PVI_SEGMENT_BYTES
};

/* A period is some padded rows that fill whole cache lines. Each segment of those is a shuffle of
 * the 16 bytes at an offset into the period's input, with the padding added. */
typedef struct pvi_pad_pattern {
    int64_t rows;
    int64_t lines; /* This is 0 if the rows are copied one by one instead. */
    int32_t offset[PVI_PAD_SEGMENTS];
    uint8_t shuffle[PVI_PAD_SEGMENTS][PVI_SEGMENT_BYTES];
    uint8_t fill[PVI_PAD_SEGMENTS][PVI_SEGMENT_BYTES];
    uint8_t padding[PVI_PAD_BYTES]; /* The lanes that follow each row. */
} pvi_pad_pattern;

typedef struct pvi_padding_args {
    const pvi_pad_pattern *pattern;
    int64_t in_bytes; /* These two are the lengths of a row. */
    int64_t out_bytes;
} pvi_padding_args;

/* The addresses that a stage prefetches from within its loop, one after the other. */
typedef struct pvi_prefetch_cursor {
    uintptr_t next;
    uintptr_t step_bytes;
} pvi_prefetch_cursor;

/* The same, with so many prefetches for each line that is written. */
typedef struct pvi_paced_cursor {
    pvi_prefetch_cursor at;
    int64_t per_line;
} pvi_paced_cursor;

typedef struct pvi_stage pvi_stage;

/* `out` is apart from `in`, or equal to it where their lanes have one size. */
typedef void pvi_stage_kernel(void *out, const void *in, int64_t count, const pvi_stage *stage);

struct pvi_stage {
    pvi_stage_kernel *run;
    int lane_log2;     /* The size of the lanes that it writes. */
    bool has_floats;   /* Its arguments are `floats`. */
    bool counts;       /* It counts clipped values. */
    uint64_t *clipped; /* Where it adds that count, once it is bound; otherwise NULL. */

    /* Only the kernels that pvi_lanes_per_prefetch() lists look at these two. */
    pvi_prefetch_cursor ahead;
    bool streams; /* The stores are non-temporal, and `out` is aligned to 16 bytes. */

    union {
        pvi_float_args floats;
        pvi_clamp_args clamp;
        pvi_shift_args shift;
        pvi_table_args table;
        pvi_list_args list;
        pvi_padding_args padding;
    };
};

#endif
