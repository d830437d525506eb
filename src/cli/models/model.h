/* Model files: which paths name one, and finding or listing its tensors. */
#ifndef CLI_MODELS_MODEL_H
#define CLI_MODELS_MODEL_H

#include "cli/args/request.h"
#include "cli/models/tensor.h"

#include <limits.h>

/* What an input's path names. */
typedef struct model_path {
    char file[PATH_MAX];     /* the model file, or empty if there is none */
    const char *tensor_name; /* what follows the colon, or NULL */
} model_path;

/* Splits FILE:NAME. A file that has the whole name wins, and so does a type with a start. Without a
 * name, any type makes the file a raw one. */
void model_path_of(model_path *found, const operand *given);

/* Visits every tensor of a model file that is open. */
outcome model_walk(source *from, const request *req,
                   outcome (*visit)(void *context, const tensor *one), void *context);

/* A tensor that can be read as an array. */
typedef struct found_tensor {
    tensor one;                 /* without its two names */
    char name[SHOWN_NAME_SIZE]; /* empty if it is too long or odd to pass on to an output */
    int64_t tensors;            /* in the whole file */
} found_tensor;

/* Checks the whole header, and finds a tensor. With no name, the file must have just one. */
outcome model_find(found_tensor *found, source *from, const request *req, const char *name);

#endif
