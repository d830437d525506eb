/* The description of a job, apart from any memory. Zero is every member's default. */
#ifndef BENCH_SPEC_H
#define BENCH_SPEC_H

#include "harness/bench.h"

#define BYTES(count) (8 * (int64_t)(count))

enum {
    MAX_AXES = 4,
    NAME_SIZE = 32
};

/* pv_fill() has no pv_op, so its number follows theirs. */
enum {
    OP_FILL = PV_OP_ENCODE + 1
};

enum param_role {
    SCALE,
    ZERO_POINT,
    OFFSET,
    GLOBAL_SCALE,
    PARAM_COUNT
};

/* Where an array lives. All but the first are for the GPU's transfers. */
typedef enum placement {
    LOCAL, /* in the memory of the processor under test */
    PINNED,
    PAGEABLE
} placement;

typedef struct array_spec {
    pv_dtype dtype;
    int64_t step_bits[MAX_AXES]; /* a step of 0 is dense over the axes inside it */
    int64_t start_bits;
    int64_t pad_bytes;    /* after each row, where the row's step is left at 0 */
    char order[MAX_AXES]; /* the axes as digits, slowest in memory first; row-major if empty */
    placement place;
    int64_t extra_extent[MAX_AXES]; /* for PV_PAD: elements beyond the job's extents */
} array_spec;

/* Absent if zeroed, a number without `dtype`, and otherwise an array of values near `value`. */
typedef struct param_spec {
    double value;
    pv_dtype dtype;
    int64_t block[MAX_AXES];    /* elements that share an entry; 0 means the whole axis */
    int64_t embedded_step_bits; /* if set, entries lead the source's records along axis 0 */
} param_spec;

/* An index that names each position of an axis once, in random order. Absent without `dtype`. */
typedef struct index_spec {
    pv_dtype dtype; /* i32 or i64 */
    bool puts;      /* it is dst_index, and not src_index */
    int axis;
} index_spec;

typedef struct job_spec {
    char name[NAME_SIZE];
    int op;                   /* a pv_op or OP_FILL */
    int64_t extent[MAX_AXES]; /* the rank ends at the first 0 */
    array_spec src;
    array_spec dst;
    array_spec low; /* low_bits, in the buffer of the packed side */
    param_spec param[PARAM_COUNT];
    const float *levels;
    index_spec index;
    pv_dtype table; /* the type of a random table's entries */
    double pad_value;
    int64_t missing; /* with PV_MISSING, one source value in 16 is this, or NaN */
    pv_method method;
    int32_t rounding;
    uint32_t flags;
    bool counts_clipped;
    bool counts_sectors; /* count the 32-byte sectors touched instead of the elements */
    bool square;         /* shrink the first two extents alike */
    double target;       /* the ratio to the baseline that the job should reach, or 0 */
} job_spec;

/* The value that OP_FILL writes. */
#define FILL_VALUE 3.0

int spec_rank(const job_spec *spec);
int64_t spec_count(const job_spec *spec);

/* Tells whether `low` and `levels` belong to the destination rather than the source. */
bool spec_packs(const job_spec *spec);

/* Works out the extents of one of the job's arrays, and returns its number of elements. */
int64_t spec_extents(const job_spec *spec, const array_spec *array, int64_t extent[MAX_AXES]);

/* Works out every step of one of the job's arrays. */
void spec_steps(const job_spec *spec, const array_spec *array, int64_t step_bits[MAX_AXES]);

/* The bytes from the start of an array's buffer to the end of its last element. */
int64_t spec_buffer_bytes(const job_spec *spec, const array_spec *array);

/* Works out a parameter's extents, and returns its number of entries. */
int64_t spec_param_extents(const job_spec *spec, const param_spec *param, int64_t extent[MAX_AXES]);

/* The bytes of an array's elements. */
int64_t spec_array_bytes(const job_spec *spec, const array_spec *array);

int64_t spec_index_bytes(const job_spec *spec);

/* The bytes that the job is credited with: those read plus those written. */
int64_t spec_moved_bytes(const job_spec *spec);

/* The sectors of the destination that also hold padding, if the job counts sectors. Memory must
 * read each of them before it can write it. */
int64_t spec_partial_sector_bytes(const job_spec *spec);

/* Changes the first extent until about `bytes` move. A tiny size cuts the second one too. */
void spec_resize(job_spec *spec, double bytes);

/* Prints a job as one line of JSON, with every step worked out. */
void spec_print_json(const job_spec *spec);

/* Writes a job's extents, types and layouts on one line. */
void spec_describe(const job_spec *spec, char *text, size_t size);

#endif
