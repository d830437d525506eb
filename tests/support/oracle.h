/* What a call should do, worked out from its views alone. The oracle shares the scalar function
 * with the library, for ordinary conversions, and nothing else: it has its own reading of the
 * options, its own walk over the views, its own bit access, and its own computed scales, padding,
 * indices, tables, missing values and exact integers. */
#ifndef PVT_ORACLE_H
#define PVT_ORACLE_H

#include "codec/conversion.h"
#include "support/call.h"
#include "support/codes.h"

/* Carries out a valid call whose views are all on the host. An index that is too large is treated
 * as a GPU does. Where dst_index repeats, the last step wins and the clips of all are counted. It
 * returns how many of those the library need not count. */
uint64_t pvt_oracle_run(const pvt_call *call);

/* Its part for a call with neither padding nor indices, whose scales are in place. It sets a flag
 * in `clipped` for each component, and leaves the counter alone. */
void pvt_oracle_convert(const pvt_call *call, bool *clipped);

/* The part of that for a format. `codes` has room for each value. */
void pvt_oracle_format(const pvt_call *call, uint64_t *codes, bool *clipped);

/* Computes a call's scales without its missing values, and without the positions on the axis of the
 * indices that have a flag in `skipped`, which may be NULL. */
void pvt_oracle_scales_of_data(const pvt_call *call, const bool *skipped);

/* What a call adds to its counter: at most `most`, and at least `most - doubtful`. */
typedef struct pvt_clips {
    uint64_t most;
    uint64_t doubtful;
} pvt_clips;

/* Its part for a call with indices, which leaves the counter alone too. */
pvt_clips pvt_oracle_steps(const pvt_call *call);

/* Whether the CPU must refuse the call for one of its indices. */
bool pvt_has_large_index(const pvt_call *call);

/* Where dst_index repeats, each element of `got`, with any scales that were computed for it, must
 * be what one of its steps makes of the inputs in `before`. If all are, they get the bits of
 * `wanted`. A format's elements are its bytes. */
void pvt_excuse_repeats(const pvt_call *got, const pvt_call *wanted, const pvt_call *before);

/* If the counter of `got` falls short by no more than `doubtful`, this sets it to that of `wanted`.
 */
void pvt_excuse_clips(const pvt_call *got, const pvt_call *wanted, uint64_t doubtful);

/* The code of a component of dst or src, joined with any low bits that the side has. */
uint64_t pvt_get_whole(const pvt_call *call, int side, const pvt_cursor *at);
void pvt_put_whole(const pvt_call *call, int side, const pvt_cursor *at, uint64_t code);

/* Whether a type can stand for no data by that number. */
bool pvt_holds_missing(pv_dtype dtype, int64_t missing);

/* Whether a call only adds whole numbers to integers, and so must be exact. */
bool pvt_adds_integers(const pvt_call *call);

/* The type of the value with a number in a row of a format, before any levels. */
pv_dtype pvt_format_value_type(const char *format, int64_t number);

/* The ordinary call that treats a value of that type as a call with a format does. The view on the
 * format's side gets only its type. */
pvt_call pvt_as_conversion(const pvt_call *call, pv_dtype stored);

/* A call's rule, with its levels in the order that it needs. */
typedef struct pvt_converter {
    pvi_conversion conv;
    pvi_levels levels;
    pv_dtype from; /* the whole codes, before any table */
    pv_dtype to;
    bool adds_integers;
    bool reads_missing;
    bool writes_missing;
} pvt_converter;

void pvt_converter_for(pvt_converter *converter, const pvt_call *call);

/* Converts a code, with the parameters that a call has for one component. */
pvi_coded pvt_convert_one(const pvt_converter *converter, const pvt_call *call,
                          const pvt_cursor *at, uint64_t code);

/* Writes the scales of pv_compute_scales() and pv_quantize_auto(), from all of src. */
void pvt_oracle_scales(const pvt_call *call);

/* The ordinary conversion in a call. Unlike the library's rule, this one takes no short cut for a
 * conversion that keeps the codes. */
pvi_conversion pvt_rule_of(const pvt_call *call);

/* The position of the entry that a parameter view has for a component. */
pvt_cursor pvt_entry_for(const pvt_call *call, int role, const pvt_cursor *at);

/* A parameter's value for a component, in the arithmetic type; 0 if it is absent. */
double pvt_param_value(const pvt_call *call, int role, const pvt_cursor *at, bool in_f64);

bool pvt_is_wide(const pvt_call *call);

/* Whether two codes are equal, or are both NaN in a call that is no copy. */
bool pvt_same_result(const pvt_call *call, uint64_t a, uint64_t b);

/* A NaN may have any sign and payload. Where both calls left one in dst, this gives `got` the bits
 * of `wanted`, so that whole buffers can then be compared. A copy is not excused. */
void pvt_excuse_nans(const pvt_call *got, const pvt_call *wanted);

#endif
