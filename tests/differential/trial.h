/* One case of the differential test: a call, where its operands lie, and what is in memory. */
#ifndef PVT_TRIAL_H
#define PVT_TRIAL_H

#include "support/oracle.h"
#include "support/support.h"

/* One allocation. Each has the number of the role that it was made for. */
typedef struct pvt_region {
    bool used;
    int64_t size_bytes;
    pvt_guard guard;
    pv_space gpu_space; /* on the CPU back ends, everything is PV_HOST */
} pvt_region;

typedef struct pvt_trial {
    char label[64];                     /* how to run it again */
    pvt_call call;                      /* its views have no data, and no space */
    int64_t start_byte[PVT_ROLE_COUNT]; /* of each view's `data` in its region */
    pvt_region region[PVT_ROLE_COUNT];
    int region_of[PVT_ROLE_COUNT];
    bool as_large; /* see pvi_treat_as_large() */
    bool with_large_indices;
    double typical; /* the size of the entries of a scale view */
    pvt_rng data_rng;
} pvt_trial;

/* How regular the layouts are. */
typedef enum pvt_tidiness {
    PVT_ALIGNED, /* dense rows, at multiples of 16 bytes or more */
    PVT_BYTES,   /* dense rows, at any byte */
    PVT_WILD     /* any bit, with gaps, flips and repeats */
} pvt_tidiness;

/* The kinds of shape, each aimed at some fast path. */
typedef enum pvt_style {
    PVT_TINY,       /* rank 0 to 8, a few elements */
    PVT_ROWS,       /* long rows */
    PVT_TRANSPOSED, /* the two sides order their axes differently */
    PVT_NARROW,     /* many short rows, or pixels */
    PVT_RECORDS,    /* small groups, whose low bits or scales may lie among them */
    PVT_BOX         /* several axes of middling extent */
} pvt_style;

/* ---- draw_call.c ---- */

/* Draws the operation, the types, the extents and the options. */
void pvt_draw_call(pvt_trial *trial, pvt_rng *rng, pvt_style style);

/* The same, again and again until the call `suits`. */
void pvt_draw_call_that(pvt_trial *trial, pvt_rng *rng, pvt_style style,
                        bool (*suits)(const pvt_call *));

pv_dtype pvt_draw_type(pvt_rng *rng, int integer_percent);

/* ---- draw_layout.c ---- */

/* Whether an index places a view that is written, so that its steps may not share a byte. */
bool pvt_needs_own_bytes(const pvt_call *call, int role);

/* Draws the steps of the call's views, and their regions. */
void pvt_draw_layout(pvt_trial *trial, pvt_rng *rng, pvt_style style);

/* Gives a role's view a region that ends with it, and has `lead_bits` before its lowest bit. */
void pvt_place(pvt_trial *trial, int role, const int64_t *step_bits, int64_t lead_bits);

/* Draws the spaces that the regions have on the GPU back end. */
void pvt_draw_spaces(pvt_trial *trial, pvt_rng *rng);

/* Moves the operands within their regions, so that most are more aligned than before, or less. */
void pvt_draw_other_alignment(pvt_trial *trial, pvt_rng *rng);

/* Gives each operand a region of its own if any share one. Otherwise it puts src in dst's region,
 * if the two are in one space. The call must have both. */
void pvt_invert_overlap(pvt_trial *trial);

/* ---- draw_dense_rows.c ---- */

/* Draws a whole call whose destination has dense rows of a type whose width is a power of two. */
void pvt_draw_dense_rows_trial(pvt_trial *trial, pvt_rng *rng);

/* Gives the arrays a shape, and each parameter an entry for each row or for each block of one. */
void pvt_set_row_shape(pvt_call *call, const pv_view *shape, pvt_rng *rng);

/* ---- draw_arrays.c ---- */

enum pvt_array_option {
    PVT_PADDED = 1,
    PVT_INDEXED = 2,
    PVT_WITH_TABLE = 4,
    PVT_WITH_MISSING = 8,
    PVT_WHOLE_OFFSETS = 16,
    PVT_IN_FORMAT = 32 /* the call decodes or encodes */
};

/* Draws a whole call that has all of these options, which must fit together. */
void pvt_draw_arrays_trial(pvt_trial *trial, pvt_rng *rng, unsigned options);

/* These add one option to a call that has its types and extents, and no layout yet. */
void pvt_draw_pad_value(pvt_call *call, pvt_rng *rng);
void pvt_pad_axis(pvt_call *call, int axis, int64_t extent);
void pvt_draw_indices(pvt_call *call, int axis, pvt_rng *rng);
void pvt_draw_table(pvt_call *call, int same_type_percent, pvt_rng *rng);
void pvt_draw_missing(pvt_call *call, pvt_rng *rng);

bool pvt_takes_missing(const pvt_call *call);

/* ---- draw_array_rows.c ---- */

/* These draw whole calls on dense rows: with padding, by index, and through a table whose codes
 * have that width. */
void pvt_draw_padded_rows_trial(pvt_trial *trial, pvt_rng *rng);
void pvt_draw_indexed_rows_trial(pvt_trial *trial, pvt_rng *rng);
void pvt_draw_table_rows_trial(pvt_trial *trial, pvt_rng *rng, int bits);

/* ---- draw_index_data.c ---- */

/* Writes the indices of a call whose views are on the host. Any of them may be negative, and
 * `with_large` lets some be too large. */
void pvt_draw_index_data(const pvt_call *call, bool with_large, pvt_rng *rng);

/* ---- draw_scales.c ---- */

/* Draws a whole call that computes scales from aligned rows of floats. */
void pvt_draw_scales_trial(pvt_trial *trial, pvt_rng *rng);

/* Sometimes turns a call whose computed scale is drawn into one of PV_METHOD_RANGE. */
void pvt_draw_range_method(pvt_call *call, pvt_rng *rng);

/* ---- draw_narrow.c ---- */

/* Draws a whole call on a large array of narrow codes. */
void pvt_draw_narrow_trial(pvt_trial *trial, pvt_rng *rng);

/* ---- draw_permuted.c ---- */

/* Draws a whole call between two arrays of any layout, with no other operand. */
void pvt_draw_permuted_trial(pvt_trial *trial, pvt_rng *rng);

/* ---- draw_formats.c ---- */

/* pvt_draw_call() for a call that decodes or encodes. It returns the style that it drew. */
pvt_style pvt_draw_format_call(pvt_trial *trial, pvt_rng *rng);

/* ---- draw_data.c ---- */

/* Writes the inputs of a call whose views are on the host. */
void pvt_draw_data(const pvt_call *call, double typical_scale, pvt_rng *rng);

/* A number at which conversions go wrong: a tie, a limit, a subnormal, NaN. */
double pvt_awkward_number(pvt_rng *rng);

/* ---- sweep.c ---- */

int64_t pvt_sweep_count(void);

/* Case `number` of the sweep over every pair of types. */
void pvt_sweep_trial(pvt_trial *trial, int64_t number);

/* ---- directed.c ---- */

int64_t pvt_directed_count(void);

void pvt_directed_trial(pvt_trial *trial, int64_t number);

#endif
