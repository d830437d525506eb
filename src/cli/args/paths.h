/* What the spelling of a path on the command line says about the file. */
#ifndef CLI_ARGS_PATHS_H
#define CLI_ARGS_PATHS_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* A lone hyphen stands for standard input or standard output. */
static inline bool is_pipe_name(const char *path) {
    return path[0] == '-' && path[1] == '\0';
}

static inline bool has_npy_suffix(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".npy") == 0;
}

#endif
