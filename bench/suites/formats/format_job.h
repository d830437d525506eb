/* A job that decodes or encodes rows of a format, with its memory. */
#ifndef BENCH_FORMAT_JOB_H
#define BENCH_FORMAT_JOB_H

#include "harness/index.h"
#include "harness/suite.h"

/* It points into itself, so it is never copied. */
typedef struct format_job {
    pv_job call;
    pv_view values;
    pv_view bytes;
    shuffled_index index;
    pv_options options;
    pv_stream stream;
    int64_t moved_bytes; /* Where encoding keeps some bits, the rows count as read too. */
} format_job;

/* The spec's op is PV_OP_DECODE or PV_OP_ENCODE, and its two extents count rows and values. The
 * side of the bytes has only its padding. An index is along the rows. */
bool format_job_prepare(format_job *work, const job_spec *spec, const char *format,
                        const settings *options);

/* Makes the call on a `format_job`, without waiting for a GPU. */
bool format_job_call(void *context);

/* Holds some rows of the output to what the CPU makes of each alone. */
bool format_job_check(const format_job *work);

/* Prepares, times and checks the job that `out->spec` describes, against a dense copy. */
bool measure_format(result *out, const char *format, const settings *options);

#endif
