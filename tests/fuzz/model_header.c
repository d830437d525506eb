/* Any bytes as a GGUF and as a safetensors file. Each tensor that a reader gives lies in the file,
 * and is as long as its type and shape say. */
#include "cli/models/tensor.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    DATA_BYTES = 256
};

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static outcome check_tensor(void *context, const tensor *one) {
    const source *from = context;
    char text[SHOWN_NAME_SIZE];
    require(shown_name(one->name, text) && shown_name(one->type_name, text));
    require(one->first_byte > 0 && one->first_byte + one->size_bytes <= from->size_bytes);
    if (one->dtype != 0 && one->rank <= PV_MAX_RANK) {
        int64_t bits = pv_dtype_bits(one->dtype);
        for (int axis = 0; axis < one->rank; axis++) {
            require(one->extent[axis] >= 0);
            bits = capped_product(bits, one->extent[axis]);
        }
        require(bits == 8 * one->size_bytes);
    }
    return DONE;
}

/* The text goes after `prefix_bytes` that give its length, and before some data. */
static void try_file(outcome (*walk)(const tensor_walk *), const uint8_t *data, size_t size,
                     size_t prefix_bytes) {
    static FILE *file;
    const uint64_t length = size;
    file = file ? file : tmpfile();
    require(file != NULL);
    source from = {"fuzz", fileno(file), .size_bytes = (int64_t)(prefix_bytes + size + DATA_BYTES)};
    require(ftruncate(from.fd, 0) == 0 && ftruncate(from.fd, from.size_bytes) == 0);
    require(pwrite(from.fd, &length, prefix_bytes, 0) == (ssize_t)prefix_bytes);
    require(pwrite(from.fd, data, size, (off_t)prefix_bytes) == (ssize_t)size);
    (void)walk(&(tensor_walk){&from, 1 << 20, check_tensor, &from});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_file(gguf_walk, data, size, 0);
    try_file(safetensors_walk, data, size, 0);
    try_file(safetensors_walk, data, size, sizeof(uint64_t));
    return 0;
}
