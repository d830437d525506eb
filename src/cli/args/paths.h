/* What the spelling of a path on the command line says about the file. */
#ifndef CLI_ARGS_PATHS_H
#define CLI_ARGS_PATHS_H

#include <stdbool.h>

/* A lone hyphen stands for standard input or standard output. */
static inline bool is_pipe_name(const char *path) {
    return path[0] == '-' && path[1] == '\0';
}

/* The descriptor that an output's name stands for, as /dev/stdout does for 1; or -1. */
int descriptor_named(const char *path);

/* Suffixes are in any letter case. */
bool has_suffix(const char *path, const char *suffix);

static inline bool has_npy_suffix(const char *path) {
    return has_suffix(path, ".npy");
}

static inline bool has_safetensors_suffix(const char *path) {
    return has_suffix(path, ".safetensors");
}

/* Whether an output of this name gets a header. */
static inline bool output_has_header(const char *path) {
    return has_npy_suffix(path) || has_safetensors_suffix(path);
}

static inline bool has_model_suffix(const char *path) {
    return has_safetensors_suffix(path) || has_suffix(path, ".gguf");
}

/* The colon of a path such as model.gguf:NAME, or NULL. */
const char *end_of_model_name(const char *path);

/* The suffix of a path, if it is that of a format whose files begin with a header; or NULL. */
const char *container_suffix(const char *path);

#endif
