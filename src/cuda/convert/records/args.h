/* The arguments of the four kernels for plans with records (plan/records.h): plain records and
 * scaled ones, decoded and encoded. Their values are dense rows.
 *
 * A thread makes one *unit* of a row, so that neighbouring threads store neighbouring units. It
 * works out once where that unit's bits lie, and then repeats that in several *sections*, which are
 * rows an equal distance apart. A long row is first cut into shorter ones.
 *
 * | Kernel          | A unit                    | It is made from                                |
 * |-----------------|---------------------------|------------------------------------------------|
 * | Plain, decoding | An aligned word of values | A load for each field                          |
 * | Plain, encoding | An aligned word of bytes  | A load for each field that it has a part of    |
 * | Scaled, decoding| A chunk of values         | Four codes in each word of each plane          |
 * | Scaled, encoding| The codes of 8 values     | A team for each record, joined in shared memory|
 */
#ifndef PVI_CUDA_CONVERT_RECORDS_ARGS_H
#define PVI_CUDA_CONVERT_RECORDS_ARGS_H

#include "cuda/device/bytecode.h"
#include "cuda/device/indices.h"

enum {
    PVI_RECORD_ITEMS = 16,   /* What a thread converts at once, in the kernels for plain records. */
    PVI_SCALED_SECTIONS = 4, /* The sections that it takes at once in the other two. */
    PVI_TEAM_VALUES = 8,
    PVI_TEAM_BYTES = 16 /* What says, in shared memory, where a team's records go. */
};

/* The members for an axis start at 1, since axis 0 is the row. */
typedef struct pvi_record_side {
    uint8_t *data;
    int64_t pitch[PVI_MAX_AXES];
    int64_t section_pitch;
} pvi_record_side;

/* A thread's number has a digit for its unit, and then one for each axis. On the section axis it
 * has two: its row in a section, and then its *group* of sections. */
typedef struct pvi_record_grid {
    pvi_record_side bytes;
    pvi_record_side values;
    uint32_t threads;
    uint32_t rank;
    uint32_t section_axis;
    uint32_t group_sections;
    uint32_t rows; /* The extent of the section axis. */
    pvi_divisor units;
    pvi_divisor section_rows;
    pvi_divisor count[PVI_MAX_AXES];

    uint32_t length; /* A row's values, and its bytes. */
    uint32_t row_bytes;

    /* The plan's row was cut, and axis 1 counts the cuts. What is left over is a further row, and
     * the only one of the group `last_group`. */
    uint32_t is_cut;
    uint32_t last_group;
    uint32_t last_length;
    uint32_t last_bytes;
    uint32_t bytes_are_dst;

    /* With indices the row is always cut, so that a thread stays within one step. */
    pvi_kernel_indices indices;
} pvi_record_grid;

/* ---- Plain records ---- */

/* Decoding reads *units* of 1, 2 or 4 aligned bytes, and takes as many records together as fill
 * whole ones. A piece is the part of a value that lies in one unit. */
typedef struct pvi_record_piece {
    uint8_t turn;  /* Rotating the unit left by this puts the piece in its place. */
    uint8_t shift; /* That place, with any of the flags below. */
    uint8_t bits;
    uint8_t unit;
} pvi_record_piece;

enum {
    PVI_ENDS_VALUE = 0x40,
    PVI_HOLDS_SIGN = 0x80 /* Its highest bit is extended. */
};

/* A field, and the value that it belongs to. */
typedef struct pvi_value_field {
    pvi_field field;
    uint8_t value;
    uint8_t counts;         /* This is the one field for which the value is counted as clipped. */
    uint8_t magnitude_bits; /* These two give the range of a mixed record's value. */
    int8_t low_place; /* The lowest value is raised by 2 to this, unless it is one of these: */
} pvi_value_field;

enum {
    PVI_LOW_IS_ZERO = -2,
    PVI_LOW_IS_LEAST = -1,
    PVI_MAX_RECORD_FIELDS = PVI_MAX_RECORD_VALUES * PVI_MAX_VALUE_FIELDS,
    PVI_MAX_RECORD_PIECES = PVI_MAX_RECORD_FIELDS + PVI_MAX_RECORD_BYTES
};

typedef union pvi_record_table {
    struct {
        uint16_t first_piece[2 * PVI_MAX_RECORD_VALUES];
        pvi_record_piece piece[PVI_MAX_RECORD_PIECES];
    } decoding;
    struct {
        /* For each byte, the first field that ends in it or later; past the last, that is 0 of the
         * next record. */
        uint8_t first_field[PVI_MAX_RECORD_BYTES];
        pvi_value_field field[PVI_MAX_RECORD_FIELDS]; /* In the order of their bits. */
    } encoding;
} pvi_record_table;

/* Each kernel has two instances. The first has no interpreter: between integers, a shift and a
 * change of width are in the table. */
typedef struct pvi_plain_record_args {
    pvi_record_grid grid;
    uint64_t *clipped;
    pvi_divisor record_length; /* These two are for the records that are taken together. */
    pvi_divisor record_bytes;
    uint32_t value_bytes; /* 8 only for lanes that are converted no further. */
    uint32_t law;
    uint32_t may_skew;    /* A row of units may start inside one. */
    uint32_t entry_count; /* The table's pieces or fields. */
    uint32_t table_words;
    uint32_t has_signs; /* Decoding extends some signs, or encoding compares signed integers. */

    /* For decoding. A unit of values is made in a word of lanes, which are at least as wide. */
    uint32_t lane_bits;
    uint32_t code_mask; /* The bits of a lane that the conversion takes. */
    uint32_t grain;     /* The bytes of a unit of the records. */

    /* For encoding. */
    uint32_t saturates;
    uint32_t skips_limits;
    uint32_t has_gaps;
    uint32_t last_field_byte;
    uint32_t unused;

    pvi_kernel_param param[PVI_GLOBAL_SCALE];
    pvi_bytecode bytecode;
    pvi_record_table table;
} pvi_plain_record_args;

/* ---- Scaled records ---- */

typedef struct pvi_scaled_record_args {
    pvi_record_grid grid;
    uint64_t *clipped;
    uint32_t record_bytes;
    uint32_t length_log2;
    uint32_t kind;  /* The values' pv_kind: f32, f16 or bf16. */
    uint32_t grain; /* The bytes that each access to a record takes: 1, 2 or 4. */

    /* For decoding. A code, or its level, is 128 more than it is worth if it has 8 bits. */
    uint32_t levels[PVI_SCALED_LEVELS / 4];
    float lifted_zero;   /* 2^23, plus the code that is worth 0. */
    uint32_t ahead_rows; /* It prefetches so far along the section axis. */
    uint32_t unused;

    /* For encoding. In shared memory, a record lies where the words of its codes are aligned. */
    pvi_quantizer quantizer;
    uint32_t image_pitch;
    uint32_t image_skew;

    pvi_divisor record_grains;

    pvi_scaled_layout layout;
} pvi_scaled_record_args;

#endif
