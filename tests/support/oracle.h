/* What a call should do, worked out from its views alone. The oracle shares the scalar function
 * with the library and nothing else: it has its own reading of the options, its own walk over the
 * views, its own bit access and its own formulas for computed scales. */
#ifndef PVT_ORACLE_H
#define PVT_ORACLE_H

#include "codec/conversion.h"
#include "support/call.h"
#include "support/codes.h"

/* Carries out a valid call whose views are all on the host. */
void pvt_oracle_run(const pvt_call *call);

/* Its part for a format. `codes` has room for each value. Returns how many were clipped. */
uint64_t pvt_oracle_format(const pvt_call *call, uint64_t *codes);

/* The type of the value with a number in a row of a format, before any levels. */
pv_dtype pvt_format_value_type(const char *format, int64_t number);

/* The ordinary call that treats a value of that type as a call with a format does. The view on the
 * format's side gets only its type. */
pvt_call pvt_as_conversion(const pvt_call *call, pv_dtype stored);

/* A call's rule, with its levels in the order that it needs. */
typedef struct pvt_converter {
    pvi_conversion conv;
    pvi_levels levels;
} pvt_converter;

void pvt_converter_for(pvt_converter *converter, const pvt_call *call);

/* Converts a code, with the parameters that a call has for one component. */
pvi_coded pvt_convert_one(const pvt_converter *converter, const pvt_call *call,
                          const pvt_cursor *at, uint64_t code);

/* Its first half, for pv_compute_scales() and pv_quantize_auto(). */
void pvt_oracle_scales(const pvt_call *call);

/* Unlike the library's rule, this one takes no short cut for a conversion that keeps the codes. */
pvi_conversion pvt_rule_of(const pvt_call *call);

/* The position of the entry that a parameter view has for a component. */
pvt_cursor pvt_entry_for(const pvt_call *call, int role, const pvt_cursor *at);

/* A parameter's value for a component, in the arithmetic type; 0 if it is absent. */
double pvt_param_value(const pvt_call *call, int role, const pvt_cursor *at, bool in_f64);

bool pvt_is_wide(const pvt_call *call);

/* A NaN may have any sign and payload. Where both calls left one in dst, this gives `got` the bits
 * of `wanted`, so that whole buffers can then be compared. A copy is not excused. */
void pvt_excuse_nans(const pvt_call *got, const pvt_call *wanted);

#endif
