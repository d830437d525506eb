/* The table of the CPU's inner loops. They are written once, in this folder, over the operations of
 * simd/, and compiled into one table for each instruction set. lanes.h says how they hold
 * components, and how far past its count a kernel may go. No pointer needs any alignment unless a
 * kernel says so. */
#ifndef PVI_CPU_KERNELS_KERNELS_H
#define PVI_CPU_KERNELS_KERNELS_H

#include "codec/scale_config.h"
#include "cpu/kernels/args.h"
#include "cpu/kernels/record_args.h"
#include "cpu/kernels/stage.h"
#include "cpu/kernels/sum_args.h"
#include "cpu/kernels/swizzle_args.h"
#include "cpu/simd/prefetch.h"

/* The kernels that exist both for f32 and for f64. */
typedef struct pvi_float_kernels {
    /* Computes (x - subtract) * scale + add, or divides by the scale. */
    pvi_stage_kernel *arithmetic;
    pvi_stage_kernel *negate_odd;

    /* Turns NaN into 0, rounds with the zero point `add`, and counts clipped values. */
    pvi_stage_kernel *round;

    /* Copies its input, and counts clipped values. */
    pvi_stage_kernel *check;

    /* Turns the missing value into NaN. */
    pvi_stage_kernel *mark_missing;

    /* Turns NaN into the missing value, and clamps every other value. */
    pvi_stage_kernel *place_missing;

    /* Rounds stochastically to the values of a float format. */
    pvi_stage_kernel *round_to_format;

    /* Writes each entry `run` times, the first only `first_run` times, up to `count` in all.
     * It reads only the entries that it needs, and may write two vectors beyond that count. */
    void (*repeat)(void *out, const void *entries, int64_t first_run, int64_t run, int64_t count);
} pvi_float_kernels;

typedef struct pvi_kernels {
    /* ---- From memory to memory ---- */

    /* These touch exactly the bytes of the rows, and work in place. A row has at least `f32_lanes`
     * components, and of nibbles an even number. */
    pvi_row_kernel *rows_to_f32[PVI_ROW_SOURCE_COUNT];
    int f32_lanes;

    /* Copies rows whose length is given in bytes, unless they are in place. */
    pvi_row_kernel *rows_unchanged;

    /* Writes exactly its lines. It is NULL in plain C, and where a longer vector would only need
     * more loads, so that the narrower table's serves. */
    void (*swizzle)(const pvi_swizzle_run *run, const pvi_swizzle_line *line);

    /* A table with shorter vectors that this processor can also run, or NULL. */
    const struct pvi_kernels *narrower;

    /* ---- Between memory and lanes ---- */

    /* Unpacks dense codes of 1, 2 or 4 bits, from the start of a byte. */
    void (*unpack)(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format);

    /* Packs lanes of any format into a dense stream. It may write a segment more than the padded
     * count takes. */
    void (*pack)(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format);

    /* For each row of each set in order, reads 16 bytes at the offset of each of a segment's
     * shuffles, and writes the 16 bytes of lanes that they give. It does not prefetch. */
    void (*gather)(const pvi_rows *rows, const pvi_row_sets *sets, const pvi_shuffle *masks);

    /* These two copy exactly the bytes of the rows. */
    void (*copy_rows)(const pvi_rows *rows, int64_t row_bytes);
    void (*copy_row_sets)(const pvi_rows *rows, const pvi_row_sets *sets, int64_t row_bytes);

    /* Puts exactly `count` lanes of two bytes into as many words, `shift` bits up, and keeps the
     * words' bits outside `mask`. */
    void (*merge_words)(uint8_t *words, const uint8_t *lanes, int64_t count, int shift,
                        uint16_t mask);

    /* Writes exactly the bits of the rows. It may read 8 bytes beyond each. */
    void (*copy_bit_rows)(const pvi_bit_rows *rows, bool big_endian);

    /* Transposes units of 1, 2, 4, 8 or 16 bytes, in rows of at least 16 bytes. If a column is
     * shorter than that, the pitch must be its length, and 16 bytes are written. */
    void (*transpose)(uint8_t *out, const pvi_matrix *matrix, int unit_bytes);

    /* Writes the lanes of each column in turn. Where the rows are fewer than a vector has bytes, it
     * writes that many lanes for each all the same. */
    void (*transpose_bits)(uint8_t *out, const pvi_bit_matrix *matrix);

    /* Copies with non-temporal stores; `out` and `bytes` are multiples of 16. Meanwhile it
     * prefetches, and advances `ahead`. It is NULL where there are no such stores. A thread calls
     * `end_streaming` before another reads the result. */
    void (*stream)(uint8_t *out, const uint8_t *in, int64_t bytes, pvi_paced_cursor *ahead);
    void (*end_streaming)(void);

    /* ---- Between records and lanes. A size in bytes may be rounded up to a cache line. ---- */

    /* Shuffles exactly so many units, unless it overshoots. They are at least a cell. */
    void (*shuffle_bits)(const pvi_shuffle_run *run, const pvi_bit_shuffle *bits);

    /* These two are for a mixed record. The second counts exactly, by its `skips_limits`. */
    void (*saturate_lanes)(uint8_t *out, const uint8_t *in, int64_t bytes,
                           const pvi_lane_bounds *bounds, int lane_bytes);
    int64_t (*count_saturated)(const uint8_t *after, const uint8_t *before, int64_t bytes,
                               const pvi_record *record);

    /* Adds the `kept` bits of the old bytes to the fresh ones, which have zeros there. */
    void (*keep_bits)(uint8_t *fresh, const uint8_t *old, int64_t bytes, const pvi_repeating *kept);

    /* Applies a pvi_law to samples of 16 bits. */
    void (*compress_samples)(uint8_t *out, const uint8_t *in, int64_t bytes, int law);

    /* Writes exactly the values of scaled records. */
    void (*decode_scaled)(const pvi_scaled_tile *tile);

    /* Finds the codes and the scales of records, and returns how many values it clipped. */
    int64_t (*encode_scaled)(const pvi_scaling_tile *tile);

    /* ---- Stages on integers. An array's index is the log2 of a lane's bytes. ---- */

    pvi_stage_kernel *resize[4]; /* Adds zeros or drops high bytes; the index is the input's. */
    pvi_stage_kernel *clamp[4];  /* Also counts clipped values. */
    pvi_stage_kernel *shift;

    /* Looks up bytes below 16, for lanes of the indexed size. Byte k of entry e is at
     * entries[16 * k + e]. */
    pvi_stage_kernel *look_up[4];

    /* These two look up any byte, in a plain array of bytes or of f32. */
    pvi_stage_kernel *look_up_byte;
    pvi_stage_kernel *look_up_f32;

    /* Looks up lanes of one or two bytes in the caller's table. */
    pvi_stage_kernel *look_up_list;

    /* Reads exactly its count, and writes exactly those lanes and the padding after each row. */
    pvi_stage_kernel *pad_rows;

    /* Computes lanes << low_bits | low in place, over `bytes` bytes of lanes of any size. */
    void (*join)(void *lanes, const void *low, int64_t bytes, int low_bits);

    /* ---- Stages to, from and on floats ---- */

    pvi_stage_kernel *decode;         /* Decodes to f32, and computes (x - subtract) * scale. */
    pvi_stage_kernel *encode;         /* Scales an f32, and encodes it, rounding to nearest even. */
    pvi_stage_kernel *widen;          /* From f32 to f64. */
    pvi_stage_kernel *narrow;         /* From f64 to f32. */
    pvi_stage_kernel *narrow_to_odd;  /* The same, where a rounding to 16 bits or fewer follows. */
    pvi_stage_kernel *integer_to_f64; /* From lanes of 4 or 8 bytes. */
    pvi_stage_kernel *f64_to_integer; /* To lanes of 4 or 8 bytes, or of 1 for i1. */
    pvi_stage_kernel *rank_f32;    /* Counts the thresholds below each value, in a search tree. */
    pvi_stage_kernel *rank_evenly; /* The same for even levels, whose thresholds are in order. */
    pvi_stage_kernel *rank_f64;    /* Finds the position of the nearest sorted level. */
    pvi_float_kernels floats[2];   /* For f32, and for f64. */

    /* Writes exactly `count` results of pvi_random(), for first, first + step and so on. */
    void (*fill_randoms)(float *out, uint64_t key, uint64_t first, uint64_t step, int64_t count);

    /* ---- Summaries, for statistics and computed scales ---- */

    pvi_sum_kernels sums[PVI_SUM_KINDS];

    /* Joins exactly `count` summaries to as many others, as pvi_summary_join() does. */
    void (*join_summaries)(pvi_summaries *to, int64_t to_first, const pvi_summaries *from,
                           int64_t first, int64_t count, bool is_whole);

    /* Computes a pvi_statistic of each summary, as pvi_statistic_value() does. */
    void (*statistics)(double *out, const pvi_summaries *from, int64_t count, int statistic,
                       bool is_whole);

    /* ---- Computed scales, in f32 ---- */

    /* Updates the ranges of blocks from exactly their codes, without decoding those. */
    void (*minmax_codes)(pvi_minmax ranges, const pvi_code_blocks *blocks);

    /* These are pvi_param_code(), short of encoding: for scales, and for zero points or offsets. */
    void (*scales)(float *out, pvi_minmax ranges, int64_t count, const pvi_scale_config *config,
                   float divisor);
    void (*shifts)(float *out, const float *negated_min, const float *stored, int64_t count,
                   const pvi_scale_config *config, float global_scale);
} pvi_kernels;

extern const pvi_kernels pvi_kernels_portable;
extern const pvi_kernels pvi_kernels_neon;
extern const pvi_kernels pvi_kernels_avx2;
extern const pvi_kernels pvi_kernels_avx512;

/* Returns the table of pvi_isa_current(). */
const pvi_kernels *pvi_kernels_current(void);

#endif
