/* Stands in for the reader and the writer of safetensors, in a build without json-c. */
#include "cli/models/safetensors.h"

static outcome refuse(const char *path) {
    return FAIL("%s: this pitchview was built without json-c, which safetensors files need", path);
}

outcome safetensors_walk(const tensor_walk *walk) {
    return refuse(walk->from->name);
}

outcome safetensors_write_header(char header[SAFETENSORS_HEADER_SIZE], int64_t *size_bytes,
                                 const tensor *one, const char *path) {
    (void)one;
    header[0] = '\0';
    *size_bytes = 0;
    return refuse(path);
}
