/* What show and --compute share in calling pv_measure() on a tile, and in treating --missing. */
#ifndef CLI_COMMANDS_MEASURING_H
#define CLI_COMMANDS_MEASURING_H

#include "cli/args/request.h"

enum {
    /* The memory that drop_infinities() takes for each element. */
    FINITE_COPY_BYTES = sizeof(double)
};

/* Refuses a value of --missing that the type cannot hold. */
outcome check_holds_missing(const request *req, const element_type *type);

/* --threads, and --missing if the type holds it. */
pv_options options_for_reading(const request *req, pv_dtype dtype);

/* The real parts of a view's elements for component 0, and the imaginary parts for 1. */
pv_view component_view(const pv_view *elements, int component);

/* Replaces a view of real floats by a copy with NaN, which pv_measure() leaves out, for Inf. */
outcome drop_infinities(pv_view *values, pv_buffer *scratch, const request *req);

#endif
