/* The arguments of the kernels that reduce codes to summaries (see codec/summary.h). */
#ifndef PVI_CPU_KERNELS_SUM_ARGS_H
#define PVI_CPU_KERNELS_SUM_ARGS_H

#include "cpu/simd/sizes.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PVI_MAX_SUMMARIES = 8192,
    /* Room for the positions of a last vector. It also keeps the arrays out of each other's sets in
     * the cache. */
    PVI_SUMMARIES_SLACK = 8 * PVI_LINE_BYTES + 24,
    PVI_SUMMARY_ROOM = PVI_MAX_SUMMARIES + PVI_SUMMARIES_SLACK,

    /* A kernel may read this far past the last code of each row. */
    PVI_SUM_OVERREAD_BYTES = PVI_LINE_BYTES + 8,

    /* The longest run that a kernel takes, and the most rows that it keeps sums of. Longer sums
     * would overflow or lose digits. */
    PVI_MAX_RUN_BYTES = 16384,
    PVI_MAX_FLOAT_ROWS = 4096,
    PVI_MAX_INTEGER_ROWS = 32000
};

/* Summaries, with an array for each member. The least and the greatest are values, and not keys.
 * One with a count of 0 has Inf and -Inf there, and no other member means anything. */
typedef struct pvi_summaries {
    _Alignas(PVI_LINE_BYTES) double low[PVI_SUMMARY_ROOM];
    double high[PVI_SUMMARY_ROOM];
    double count[PVI_SUMMARY_ROOM];
    double centre[PVI_SUMMARY_ROOM];
    double sum[PVI_SUMMARY_ROOM];
    double squares[PVI_SUMMARY_ROOM];
} pvi_summaries;

/* The codes that kernels sum. */
typedef enum pvi_sum_kind {
    PVI_SUM_BITS,  /* Dense codes of 1 or 2 bits, in little-endian order. */
    PVI_SUM_BYTES, /* Integers of at most 8 bits, one to a byte. */
    PVI_SUM_U16,   /* These two are summed as floats. */
    PVI_SUM_I16,
    PVI_SUM_F16,
    PVI_SUM_BF16,
    PVI_SUM_F32,
    PVI_SUM_F64,
    PVI_SUM_KINDS
} pvi_sum_kind;

typedef struct pvi_sum_rules {
    int bits;
    /* If this is not set, Inf is left out and only the least and the greatest are wanted. */
    bool measures;
    uint8_t sign;    /* For bytes: the sign bit of their codes, or 0. */
    double missing;  /* For floats: the value that is left out, or NaN. */
    float values[4]; /* For bits: the value of each code, or NaN if it is left out. */
} pvi_sum_rules;

/* Rows of codes. Only codes of fewer than 8 bits may start within a byte. */
typedef struct pvi_code_rows {
    const uint8_t *data;
    int64_t start; /* This and the pitch are in bits. */
    int64_t pitch;
    int64_t count;
    int64_t length;
    /* The bytes from a row to the one that is read after it, which the kernel prefetches; or 0 if
     * the rows are in the cache. */
    int64_t successor_bytes;
} pvi_code_rows;

/* The running sums of up to PVI_MAX_SUMMARIES columns, in a form that only the kernels know. */
typedef struct pvi_column_sums {
    _Alignas(PVI_LINE_BYTES) uint8_t bytes[sizeof(pvi_summaries)];
    int64_t rows; /* With 0, `bytes` holds nothing. */
    int64_t length;
    bool met_nan; /* The last rows had values to leave out, so the next ones probably have too. */
} pvi_column_sums;

enum {
    /* The rows that a kernel takes into registers before it updates a column's sums in memory. */
    PVI_PANEL_ROWS = 15
};

typedef struct pvi_sum_kernels {
    /* Writes the summary of each row, from entry `first` on, and up to a vector of entries more. */
    void (*runs)(pvi_summaries *out, int64_t first, const pvi_code_rows *rows,
                 const pvi_sum_rules *rules);

    /* Adds up to PVI_PANEL_ROWS rows to the sums of their columns, and counts them there. */
    void (*add_columns)(pvi_column_sums *sums, const pvi_code_rows *rows,
                        const pvi_sum_rules *rules);

    /* Writes the summary of each column. */
    void (*summarize_columns)(pvi_summaries *out, const pvi_column_sums *sums,
                              const pvi_sum_rules *rules);
} pvi_sum_kernels;

#endif
