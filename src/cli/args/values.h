/* Parsers for the values of options, as people type them. In each, `option` is the name to give in
 * the message for a bad value. */
#ifndef CLI_ARGS_VALUES_H
#define CLI_ARGS_VALUES_H

#include "cli/base/report.h"
#include "cli/base/sizes.h"

enum {
    MAX_LEVELS = 256
};

/* A whole axis: `all` in a list of blocks, and `:` in a slice. */
#define WHOLE_AXIS INT64_MAX

typedef struct axis_list {
    bool given;
    int count;
    int64_t value[PV_MAX_RANK];
} axis_list;

typedef enum list_kind {
    LIST_OF_EXTENTS,
    LIST_OF_LENGTHS, /* typed in bytes or bits, and kept in bits */
    LIST_OF_AXES,
    LIST_OF_BLOCKS,
    LIST_OF_INDICES
} list_kind;

/* A start or a stop that a range leaves out. */
#define OPEN_END INT64_MIN

/* A range of indices as NumPy writes it, where a negative start or stop counts from the end. */
typedef struct axis_range {
    int64_t start;
    int64_t stop;
    int64_t step;
} axis_range;

#define WHOLE_RANGE ((axis_range){OPEN_END, OPEN_END, 1})

typedef struct range_list {
    bool given;
    int count;
    int leading; /* the ranges of the first axes; the rest follow a "...", and are the last axes' */
    axis_range range[PV_MAX_RANK];
} range_list;

/* A whole number of either 64-bit type. */
typedef struct whole_number {
    pv_dtype dtype; /* `i64` if that holds it, or else `u64`; 0 if there is no number */
    uint64_t bits;
} whole_number;

typedef struct element_type {
    pv_dtype dtype;     /* 0 if not given; for a format, a type that holds its values */
    const char *format; /* a format's name or record, or NULL */
    pv_format_info info;
} element_type;

/* The real numbers in one element: 2 if it is complex, or else 1. */
static inline int component_count(pv_dtype dtype) {
    return pv_dtype_is_complex(dtype) ? 2 : 1;
}

/* Whether a format's values are its bit fields, and all of one integer type. */
static inline bool type_has_codes(const element_type *type) {
    return (type->info.flags & PV_FORMAT_PLAIN) && type->info.value_dtype != 0;
}

/* The name of the format if there is one, or else of the type, which is written into `text`. */
static inline const char *type_text(const element_type *type, char text[PV_DTYPE_NAME_SIZE]) {
    return type->format ? type->format : pv_dtype_name(type->dtype, text);
}

/* Returns false, and reports nothing, if the text is no format. */
bool read_format(element_type *type, const char *text);

outcome parse_list(axis_list *list, list_kind kind, const char *option, const char *text);
outcome parse_ranges(range_list *list, const char *option, const char *text);
outcome parse_length(int64_t *bits, const char *option, const char *text);
outcome parse_count(uint64_t *count, uint64_t most, const char *option, const char *text);
outcome parse_size(int64_t *bytes, const char *option, const char *text);
outcome parse_type(element_type *type, const char *option, const char *text);
outcome parse_levels(float levels[MAX_LEVELS], int *count, const char *text);

/* Finds `text`, in any letter case, among words that are written as "a|b|c". */
outcome parse_choice(int *index, const char *choices, const char *option, const char *text);

/* Tells whether all of `text` is a number or a fraction, and reports nothing. */
bool read_real(double *value, const char *text);

/* Likewise for a whole number of up to 64 bits, written in digits alone. */
bool read_whole(whole_number *value, const char *text);

#endif
