/* The inner loops of the CPU back end. They are written once, in kernels/, over the few operations
 * of vector/, and compiled for each instruction set into one of these tables.
 *
 * Between memory and memory a component is held in a lane: the fewest of 1, 2, 4 or 8 bytes that
 * hold its code, little-endian. Lanes that were read are zero above the code; lanes to be written
 * may hold anything there. No pointer needs alignment. */
#ifndef PVI_CPU_KERNELS_H
#define PVI_CPU_KERNELS_H

#include "codec/scale_config.h"

enum {
    /* Unless it says otherwise, a kernel may round its count up to a multiple of this many lanes,
     * for reading and for writing. */
    PVI_GROUP = 64,
    PVI_WINDOW_BYTES = 16, /* what one byte shuffle reaches */
    PVI_LINE_BYTES = 64,
    PVI_PAGE_BYTES = 4096, /* the smallest anywhere */
    PVI_GRANULE = 16,      /* the most f32 in any vector */
    PVI_UNIFORM_SHIFT = 62,
    PVI_NO_ROUNDING = PV_ROUND_STOCHASTIC + 1,
    PVI_TABLE_ENTRIES = 16
};

/* log2 of the bytes in the lane of a code. */
static inline int pvi_lane_log2(int bits) {
    return 29 - __builtin_clz((unsigned)(bits - 1) | 7);
}

/* To the second-level cache, which can have more lines on their way than the first. */
static inline void pvi_prefetch_line(uintptr_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): any will do
    __builtin_prefetch((const void *)address, 0, 2);
}

/* To the first-level cache, for scattered lines that the processor would not bring on by itself. */
static inline void pvi_prefetch_near(uintptr_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr): any will do
}

/* Asks for what lies `ahead_bytes` beyond a row, unless that is 0. It counts down from the last
 * byte, since the first line has mostly come with the row itself. */
static inline void pvi_prefetch_row(const uint8_t *row, int64_t ahead_bytes, int64_t row_bytes) {
    for (int64_t i = row_bytes - 1; ahead_bytes != 0 && i >= 0; i -= PVI_LINE_BYTES) {
        pvi_prefetch_near((uintptr_t)row + (uintptr_t)(ahead_bytes + i));
    }
}

/* A parameter's value for each lane i, at values[i >> shift]. The shift is 0, or so large that the
 * lanes of a granule share their value. */
typedef struct pvi_spread {
    const void *values;
    int shift;
} pvi_spread;

/* The lanes that are converted to and from f32 directly. */
enum pvi_lane_kind {
    PVI_LANE_F32,
    PVI_LANE_U8,
    PVI_LANE_I8,
    PVI_LANE_U16,
    PVI_LANE_I16,
    PVI_LANE_I32,
    PVI_LANE_F16,
    PVI_LANE_BF16,
    PVI_LANE_MINIFLOAT, /* 8 bits or fewer, with a sign */
    PVI_LANE_POWER,
    PVI_LANE_SIGN
};

/* Whether these lanes are also converted to and from f16 and bf16 in one stage. */
static inline bool pvi_takes_halves(int kind) {
    return kind == PVI_LANE_U8 || kind == PVI_LANE_I8 || kind == PVI_LANE_MINIFLOAT;
}

/* Whether the encoder of these lanes can also round about a zero point. */
static inline bool pvi_takes_zero_point(int kind) {
    return kind == PVI_LANE_U8 || kind == PVI_LANE_I8;
}

typedef struct pvi_real_args {
    const pvi_spread *subtract;
    const pvi_spread *scale;
    const pvi_spread *add;
    const float *const *draws; /* of pvi_random(), one for each lane */
    double low;                /* the range, in the arithmetic type */
    double high;
    pvi_format format;
    uint8_t kind;             /* a pvi_lane_kind */
    uint8_t reals;            /* the other side's: F32, or F16 or BF16 where pvi_takes_halves() */
    uint8_t rounding;         /* a pv_rounding, or PVI_NO_ROUNDING */
    bool scales;              /* one of the three parameters is not neutral */
    bool only_scales;         /* and that one is the scale */
    bool has_zero_point;      /* for the encoder: it is `add` */
    bool zero_point_is_small; /* and a whole number that 9 bits hold */
    bool divide;
    bool saturate;
    bool last; /* as in pvi_integer_to_double() */
} pvi_real_args;

/* clamp(lane ^ flip, low, high) + add, unsigned. The pairs are for even and odd lanes. */
typedef struct pvi_clamp_args {
    uint64_t flip[2];
    uint64_t add[2];
    uint64_t low;
    uint64_t high;
} pvi_clamp_args;

typedef struct pvi_shift_args {
    int left; /* one of the two is 0 */
    int right;
} pvi_shift_args;

typedef struct pvi_table_args {
    const void *entries;
    int count;
} pvi_table_args;

/* Addresses for a stage to prefetch as it goes, which overlaps with its work as a burst cannot. */
typedef struct pvi_ahead {
    uintptr_t next;
    uintptr_t step_bytes;
} pvi_ahead;

/* One step from lanes to lanes. `out` is `in`, for lanes of one size, or apart from it. */
typedef struct pvi_stage pvi_stage;
typedef void pvi_stage_kernel(void *out, const void *in, int64_t count, const pvi_stage *stage);

struct pvi_stage {
    pvi_stage_kernel *run;
    int lane_log2;     /* of its output */
    uint64_t *clipped; /* a stage that checks a range adds to this, unless it is NULL */

    /* These two are for the kernels that pvi_lanes_per_prefetch() knows. */
    pvi_ahead ahead;
    bool streams; /* `out` is aligned to a window, and the stores to it bypass the cache */

    union {
        pvi_real_args real;
        pvi_clamp_args clamp;
        pvi_shift_args shift;
        pvi_table_args table;
    };
};

/* How one window of memory becomes a window of lanes. Each code is brought to the top of a field
 * of 16 bits (32 for lanes of 4 bytes) by a byte shuffle and a multiplication. For lanes of one
 * byte the two shuffles give the even and the odd lanes; for wider ones the second gives the byte
 * below the field. Codes that are whole bytes need only the first shuffle. */
typedef struct pvi_piece {
    uint8_t shuffle[2][PVI_WINDOW_BYTES];
    uint8_t factor[2][PVI_WINDOW_BYTES];
    int64_t offset_bytes; /* of the window, in its period */
    int32_t first_lane;
    uint8_t bits;
    int8_t shift; /* where every code lies this far up in one byte, or -1; it needs one shuffle */
    bool whole_bytes;
    bool spills; /* the second shuffle of a wide lane is needed */
} pvi_piece;

/* `count` rows, and the bytes from one to the next on each side. */
typedef struct pvi_rows {
    uint8_t *out;
    const uint8_t *in;
    int64_t out_pitch;
    int64_t in_pitch;
    int64_t count;
} pvi_rows;

/* A matrix of codes of fewer than 16 bits. That of row r and column c starts
 * bit + offsets[r] + c * step bits into `data`. */
typedef struct pvi_bit_tile {
    const uint8_t *data;
    int64_t bit;
    const int64_t *offsets;
    int64_t rows;
    int64_t columns;
    int64_t step;
    int64_t end_byte;    /* nothing from here on is read, */
    bool has_gaps;       /* and with this, nothing on a page beyond a row's last */
    int64_t ahead_bytes; /* what lies so far beyond each row is prefetched */
    pvi_format format;
} pvi_bit_tile;

/* Whole bytes have cheaper ways. */
static inline bool pvi_suits_bit_tiles(pvi_format format) {
    return format.bits < 16 && format.bits != 8;
}

/* How many columns of such a matrix share the reading of a row, or 0 if none do. */
static inline int64_t pvi_bit_tile_columns(int64_t step, int64_t extent) {
    const int64_t usable_bits = 8 * (PVI_WINDOW_BYTES - 1) - 16;
    return step == 0 || pvi_abs(step) > usable_bits
               ? 0
               : pvi_min(usable_bits / pvi_abs(step) + 1, extent);
}

/* The largest finite values of blocks, and of their negatives (if `below` is not NULL). Both only
 * grow, from 0. */
typedef struct pvi_reach {
    void *above; /* of the magnitudes, if `below` is NULL */
    void *below;
} pvi_reach;

/* Blocks of f16, bf16 or f32, one after the other. Either each fills a window, or each is one value
 * and they fill a granule. */
typedef struct pvi_code_blocks {
    const uint8_t *codes;
    int64_t run; /* codes in a block */
    int64_t count;
    int64_t ahead_bytes; /* what lies so far beyond them is prefetched */
    pvi_format format;
} pvi_code_blocks;

/* The kernels that exist for f32 and for f64. */
typedef struct pvi_real_kernels {
    pvi_stage_kernel *arithmetic; /* (x - subtract) * or / scale + add */
    pvi_stage_kernel *negate_odd;
    pvi_stage_kernel *round; /* NaN to 0, then rounds about the zero point `add`; checks range */
    pvi_stage_kernel *check; /* copies, and checks the range */
    pvi_stage_kernel *round_to_grid; /* stochastically, to the values of a float format */

    /* Writes each entry `run` times, the first only `first_run` times, up to `count` in all. */
    void (*repeat)(void *out, const void *entries, int64_t first_run, int64_t run, int64_t count);

    /* Takes exactly `count` values, in blocks laid out like those runs, into their reach. */
    void (*reach)(pvi_reach reach, const void *values, int64_t first_run, int64_t run,
                  int64_t count);
} pvi_real_kernels;

typedef struct pvi_kernels {
    /* ---- memory and lanes ---- */

    /* Dense codes of 1, 2 or 4 bits, from the start of a byte. */
    void (*unpack)(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format);

    /* Lanes of any format to a dense stream. It writes up to a window beyond the group. */
    void (*pack)(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format);

    /* Reads and writes one whole window for each row, in order. */
    void (*gather)(const pvi_rows *rows, const pvi_piece *piece);

    /* Touches exactly the bytes of the rows. */
    void (*copy_rows)(const pvi_rows *rows, int64_t row_bytes);

    /* Puts exactly `count` lanes of two bytes into as many words, `shift` bits up, and keeps the
     * bits outside `mask`. */
    void (*merge_words)(uint8_t *words, const uint8_t *lanes, int64_t count, int shift,
                        uint16_t mask);

    /* Exactly `bytes` bytes of the stream that starts 1 to 7 bits into `in`. */
    void (*copy_shifted)(uint8_t *out, const uint8_t *in, int64_t bytes, int skip_bits,
                         bool big_endian);

    /* Row r is at in + offsets[r], and has `columns` units of 1, 2, 4, 8 or 16 bytes: at least a
     * window. Column c goes to out + c * out_pitch. If that is shorter than a window, the pitch is
     * that length and a whole window is written. Unless `in_pitch` is 0, it prefetches what lies so
     * far beyond each row. */
    void (*transpose)(const pvi_rows *rows, const int64_t *offsets, int64_t columns,
                      int unit_bytes);

    /* Writes the lanes of one column after those of the other, and up to a group beyond. */
    void (*transpose_bits)(uint8_t *out, const pvi_bit_tile *tile);

    /* Writes aligned windows without reading their cache lines first; NULL where there is no such
     * store. The thread calls `end_streaming` before another may look. */
    void (*stream)(uint8_t *out, const uint8_t *in, int64_t bytes);
    void (*end_streaming)(void);

    /* ---- integers; the indices are lane_log2 ---- */

    pvi_stage_kernel *resize[4]; /* to another size, by adding zeros or dropping high bytes */
    pvi_stage_kernel *clamp[4];  /* checks the range */
    pvi_stage_kernel *shift;
    pvi_stage_kernel *look_up[4]; /* bytes below 16; byte k of entry e is at entries[16 * k + e] */
    pvi_stage_kernel *look_up_byte; /* any byte, in a plain array */
    pvi_stage_kernel *look_up_f32;

    /* lanes = lanes << low_bits | low, over `bytes` bytes of lanes of any size. */
    void (*join)(void *lanes, const void *low, int64_t bytes, int low_bits);

    /* ---- to and from reals ---- */

    pvi_stage_kernel *decode; /* to f32, then (x - subtract) * scale */
    pvi_stage_kernel *encode; /* from x * or / scale, to nearest even */
    pvi_stage_kernel *widen;
    pvi_stage_kernel *narrow;
    pvi_stage_kernel *narrow_to_odd; /* to an f32 that rounds to 16 bits or fewer as the f64 does */
    pvi_stage_kernel *integer_to_f64; /* lanes of 4 or 8 bytes */
    pvi_stage_kernel *f64_to_integer; /* to lanes of 4 or 8 bytes, or of 1 for i1 */
    pvi_stage_kernel *rank_f32;       /* how many of the rising f32 thresholds lie below */
    pvi_stage_kernel *rank_f64;       /* the place of the nearest of the sorted levels */
    pvi_real_kernels real[2];         /* f32, f64 */

    /* The draws of the indices first, first + step and so on. Writes exactly `count`. */
    void (*draw)(float *out, uint64_t key, uint64_t first, uint64_t step, int64_t count);

    /* ---- computed scales, in f32 ---- */

    /* Takes exactly the codes of some blocks into their reach, with no decoding but of the results.
     */
    void (*reach_codes)(pvi_reach reach, const pvi_code_blocks *blocks);

    /* The two halves of pvi_scale_for(), before their encoding. */
    void (*scales)(float *out, pvi_reach reach, int64_t count, const pvi_scale_config *config,
                   float divisor);
    void (*zero_points)(float *out, const float *below, const float *stored, int64_t count,
                        const pvi_scale_config *config, float global_scale);
} pvi_kernels;

extern const pvi_kernels pvi_kernels_portable;
extern const pvi_kernels pvi_kernels_neon;
extern const pvi_kernels pvi_kernels_avx2;
extern const pvi_kernels pvi_kernels_avx512;

/* The table of pvi_isa_current(). */
const pvi_kernels *pvi_kernels_current(void);

#endif
