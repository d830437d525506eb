/* A tensor as the header of a model file describes it. */
#ifndef CLI_MODELS_TENSOR_H
#define CLI_MODELS_TENSOR_H

#include "cli/base/report.h"
#include "cli/base/sizes.h"
#include "cli/source/source.h"

typedef struct tensor {
    const char *name;      /* it lasts only as long as the visit */
    const char *type_name; /* the file format's own */
    pv_dtype dtype;        /* 0 if its elements are not one of the library's types */
    int rank;              /* it may be over PV_MAX_RANK; then `extent` has only some */
    int64_t extent[PV_MAX_RANK];
    int64_t first_byte;
    int64_t size_bytes; /* UNKNOWN_SIZE for a type that is not known */
    const char *format; /* the library's name for its blocks, or NULL; it is static */
} tensor;

/* A walk through the tensors of a file, whose size is known. Each tensor lies inside the file when
 * it is visited, but the header may turn out to be wrong after it. */
typedef struct tensor_walk {
    source *from;
    int64_t most_header_bytes; /* that may be held in memory */
    outcome (*visit)(void *context, const tensor *one);
    void *context;
} tensor_walk;

outcome safetensors_walk(const tensor_walk *walk);
outcome gguf_walk(const tensor_walk *walk);

enum {
    SHOWN_NAME_SIZE = 256
};

/* Cuts a name short, and replaces the characters that would control a terminal. */
const char *shown_name(const char *name, char text[SHOWN_NAME_SIZE]);

/* For the readers: visits a tensor, unless it reaches past the file's end. */
outcome tensor_visit(const tensor_walk *walk, const tensor *one);

#endif
