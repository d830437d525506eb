/* Writing the header of a safetensors file, and the types that such a file has. */
#ifndef CLI_MODELS_SAFETENSORS_H
#define CLI_MODELS_SAFETENSORS_H

#include "cli/models/tensor.h"

enum {
    SAFETENSORS_PREFIX_BYTES = 8, /* the header's length, before it */
    SAFETENSORS_HEADER_SIZE = 1024
};

typedef struct safetensors_type {
    const char *name;
    int bits;
    pv_dtype dtype; /* 0 where the format leaves the order of bits open */
} safetensors_type;

/* These give NULL if the format has no such type. */
const safetensors_type *safetensors_type_named(const char *name);
const safetensors_type *safetensors_type_of(pv_dtype dtype);

/* Writes all that comes before the data of a file with one tensor, and gives its size. That size
 * does not depend on the first extent. A complex type that the format lacks gets a last axis of 2.
 */
outcome safetensors_write_header(char header[SAFETENSORS_HEADER_SIZE], int64_t *size_bytes,
                                 const tensor *one, const char *path);

#endif
