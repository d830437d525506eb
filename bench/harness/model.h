/* What a job should compute, one component at a time, from the rules in the manual. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "harness/spec.h"

/* The two limits differ only under stochastic rounding, which may give either. */
typedef struct expectation {
    double below;
    double above;
    bool clipped;
} expectation;

typedef struct value_range {
    double low;
    double high;
} value_range;

/* The type of a side's whole code, with any low bits. */
pv_dtype model_src_type(const job_spec *spec);
pv_dtype model_dst_type(const job_spec *spec);

/* `param` holds the element's parameters; `part` is 1 for an imaginary component. */
expectation model_element(const job_spec *spec, double x, int part, const double *param);

expectation model_padding(const job_spec *spec, int part);

/* Whether the job only adds a whole offset to integers. A `double` cannot check that at 64 bits, so
 * model_sum() gives the destination's code for the source's. */
bool model_adds_integers(const job_spec *spec);
uint64_t model_sum(const job_spec *spec, uint64_t code);

/* The computed parameter of that role for a block whose values, with 0, have that range. `stored`
 * holds the parameters that it depends on. */
double model_param(const job_spec *spec, int role, value_range range, const double *stored);

#endif
