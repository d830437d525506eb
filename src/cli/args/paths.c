/* Reads suffixes and the names of descriptors. */
#include "cli/args/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (is_pipe_name(path) || strcmp(path, "/dev/stdout") == 0) {
        return STDOUT_FILENO;
    }
    for (size_t i = 0; i < sizeof folders / sizeof folders[0]; i++) {
        const size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) == 0) {
            char *end;
            const long number = strtol(path + length, &end, 10);
            return end != path + length && *end == '\0' && number >= 0 && number <= INT_MAX
                       ? (int)number
                       : -1;
        }
    }
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

const char *end_of_model_name(const char *path) {
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (strncasecmp(dot, ".gguf:", strlen(".gguf:")) == 0 ||
            strncasecmp(dot, ".safetensors:", strlen(".safetensors:")) == 0) {
            return strchr(dot, ':');
        }
    }
    return NULL;
}

const char *container_suffix(const char *path) {
    static const char *const suffixes[] = {
        ".wav", ".fits", ".fit", ".tif",  ".tiff", ".npz",  ".png", ".bmp",  ".jpg",        ".jpeg",
        ".dng", ".dcm",  ".h5",  ".hdf5", ".nc",   ".onnx", ".pt",  ".gguf", ".safetensors"};
    for (size_t i = 0; i < sizeof suffixes / sizeof suffixes[0]; i++) {
        if (has_suffix(path, suffixes[i])) {
            return suffixes[i];
        }
    }
    return NULL;
}
