/* The arguments of the kernels that are not stages: those that move codes between memory and lanes,
 * and those that reduce blocks. */
#ifndef PVI_CPU_KERNELS_ARGS_H
#define PVI_CPU_KERNELS_ARGS_H

#include "cpu/kernels/lanes.h"
#include "cpu/simd/prefetch.h"

/* Rows to be moved, and the bytes from one to the next on each side. */
typedef struct pvi_rows {
    uint8_t *out;
    const uint8_t *in;
    int64_t out_pitch;
    int64_t in_pitch;
    int64_t count;
} pvi_rows;

/* Several sets of such rows. What lies so far beyond each row's input is prefetched, or beyond its
 * output; at least one of the two is 0. */
typedef struct pvi_row_sets {
    int64_t count;
    int64_t out_pitch;
    int64_t in_pitch;
    int64_t out_ahead_bytes;
    int64_t in_ahead_bytes;
} pvi_row_sets;

/* Rows that may start at any bit, and the bits from one to the next on each side. */
typedef struct pvi_bit_rows {
    uint8_t *out;
    const uint8_t *in;
    int64_t out_bit;
    int64_t in_bit;
    int64_t out_step;
    int64_t in_step;
    int64_t bits; /* The length of a row. */
    int64_t count;
} pvi_bit_rows;

/* The masks that turn 16 bytes of memory into 16 bytes of lanes.
 *
 * A byte shuffle puts the bytes of each code into a field of 16 bits (32 for lanes of 4 bytes), and
 * a multiplication shifts the code to the top of that field. For lanes of one byte, the two
 * shuffles give the even and the odd lanes. For wider lanes, the second gives the byte below the
 * field. Codes that are whole bytes need only the first shuffle. */
typedef struct pvi_shuffle {
    uint8_t shuffle[2][PVI_SEGMENT_BYTES];
    uint8_t factor[2][PVI_SEGMENT_BYTES];
    int64_t offset_bytes; /* Where the 16 bytes lie in a period of the pattern. */
    int16_t first_lane;   /* The first of the period's lanes that they give. */
    uint8_t loads;        /* This many shuffles, from this one on, give those lanes between them. */
    uint8_t bits;
    int8_t shift; /* If not negative, every code lies within one byte, and this far up in it. */
    bool whole_bytes;
    bool spills; /* Some code of a wide lane extends into the byte below its field. */
} pvi_shuffle;

enum {
    PVI_MAX_TRANSPOSE_ROWS = 512,
    PVI_MAX_GROUP_BITS = 8 * (PVI_SEGMENT_BYTES - 2)
};

/* Where the rows of a matrix start. If they are fewer than PVI_UNROLL, the last is repeated. */
typedef struct pvi_row_list {
    int64_t count;
    int64_t highest; /* No offset is higher. */
    int64_t offset[PVI_MAX_TRANSPOSE_ROWS];
    uint16_t low_bits[PVI_MAX_TRANSPOSE_ROWS]; /* Of the same offset, counted in bits. */
} pvi_row_list;

static inline int64_t pvi_row_bit(const pvi_row_list *list, int64_t row) {
    return 8 * list->offset[row] + (list->low_bits[row] & 7);
}

/* A matrix of dense units. Row r starts at in + offsets[r], and at least 16 rows have an offset. */
typedef struct pvi_matrix {
    const uint8_t *in;
    const int64_t *offsets;
    int64_t rows;
    int64_t columns;
    int64_t out_pitch; /* From one column to the next. */
    pvi_ahead ahead;
} pvi_matrix;

/* Columns of a pvi_bit_matrix: the bits from one to the next in a row, and the bytes in the output.
 */
typedef struct pvi_columns {
    int64_t count;
    int64_t step;
    int64_t out_pitch;
} pvi_columns;

/* A matrix of codes of up to 16 bits. Each row has the same groups of columns, as in pixels of a
 * few channels, and the list says where in `data` its lowest code is. */
typedef struct pvi_bit_matrix {
    const uint8_t *data;
    const pvi_row_list *rows;
    pvi_columns groups;
    pvi_columns in_group; /* These run forward, within PVI_MAX_GROUP_BITS. */
    int64_t end_byte;     /* Nothing from this byte of `data` on may be read. */
    bool has_gaps;        /* Nor may a page beyond a row's last. */
    pvi_ahead ahead;
    pvi_format format;
} pvi_bit_matrix;

/* Whether a pvi_bit_matrix is the best way to transpose a format. Whole bytes have a cheaper one,
 * unless their rows are short. */
static inline bool pvi_suits_bit_transpose(pvi_format format) {
    return format.bits < 16 && format.bits != 8;
}

/* How many groups of a pvi_bit_matrix one load of a row serves; 0 if they are too long. */
static inline int64_t pvi_groups_per_load(int64_t step, int64_t extent, int64_t group_bits) {
    const int64_t room_bits = 8 * (int64_t)(PVI_SEGMENT_BYTES - 1) - group_bits;
    return step == 0 || pvi_abs(step) > PVI_MAX_GROUP_BITS || group_bits > PVI_MAX_GROUP_BITS
               ? 0
               : pvi_min(room_bits / pvi_abs(step) + 1, extent);
}

/* The sources that one kernel converts to f32, from memory to memory. Each big-endian one follows
 * its little-endian twin. */
enum pvi_row_source {
    PVI_ROW_U4,
    PVI_ROW_U4BE,
    PVI_ROW_I4,
    PVI_ROW_I4BE,
    PVI_ROW_U16,
    PVI_ROW_U16BE,
    PVI_ROW_I16,
    PVI_ROW_I16BE,
    PVI_ROW_I32,
    PVI_ROW_I32BE,
    PVI_ROW_F32,
    PVI_ROW_F32BE,
    PVI_ROW_U8,
    PVI_ROW_I8,
    PVI_ROW_F16,
    PVI_ROW_BF16,
    PVI_ROW_SOURCE_COUNT
};

/* Dense rows that start on bytes, and the arithmetic (x - subtract) * scale + add for them. */
typedef struct pvi_row_args {
    int64_t length; /* The components in a row. */
    int64_t count;
    int64_t out_pitch;
    int64_t in_pitch;
    float subtract;
    float scale;
    float add;
    bool only_scales; /* `subtract` and `add` have no effect. */
} pvi_row_args;

typedef void pvi_row_kernel(uint8_t *out, const uint8_t *in, const pvi_row_args *args);

/* Arrays with the running maximum, and the negated running minimum, of the finite values of each
 * block. Both start at 0, or at -Inf for PV_METHOD_RANGE. If `negated_min` is NULL, `max` is the
 * amax: the largest magnitude. */
typedef struct pvi_minmax {
    void *max;
    void *negated_min;
} pvi_minmax;

/* Blocks of f16, bf16 or f32 that follow each other in memory. Either each has at least 16 bytes,
 * or each is one value and there are at least PVI_MAX_F32_LANES of them. */
typedef struct pvi_code_blocks {
    const uint8_t *codes;
    int64_t length; /* The codes in a block. */
    int64_t count;
    int64_t ahead_bytes; /* What lies this far beyond them is prefetched. */
    pvi_format format;
} pvi_code_blocks;

#endif
