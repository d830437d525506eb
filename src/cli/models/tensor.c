/* What the readers of model files share. */
#include "cli/models/tensor.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

const char *shown_name(const char *name, char text[SHOWN_NAME_SIZE]) {
    (void)snprintf(text, SHOWN_NAME_SIZE, "%s", name);
    for (char *letter = text; *letter != '\0'; letter++) {
        if (iscntrl((unsigned char)*letter)) {
            *letter = '?';
        }
    }
    return text;
}

outcome tensor_visit(const tensor_walk *walk, const tensor *one) {
    const int64_t end_byte = one->first_byte + max_of(one->size_bytes, 0);
    char name[SHOWN_NAME_SIZE];
    if (end_byte > walk->from->size_bytes) {
        return FAIL("%s is cut short, or its header is wrong: the tensor '%s' ends at byte %" PRId64
                    ", and there are %" PRId64,
                    walk->from->name, shown_name(one->name, name), end_byte,
                    walk->from->size_bytes);
    }
    return walk->visit(walk->context, one);
}
