/* Tells a model file by its name, and finds one of its tensors. */
#include "cli/models/model.h"

#include <ctype.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_HEADER_ROOM = 1 << 20
};

void model_path_of(model_path *found, const operand *given) {
    const char *path = given->path;
    const bool is_whole = access(path, F_OK) == 0;
    const char *end = is_whole ? NULL : end_of_model_name(path);
    const bool is_raw = given->type.dtype != 0 && (!end || given->has_start);
    found->tensor_name = end ? end + 1 : NULL;
    found->file[0] = '\0';
    if (!is_raw && (end || has_model_suffix(path))) {
        (void)snprintf(found->file, sizeof found->file, "%.*s",
                       (int)(end ? end - path : (ptrdiff_t)strlen(path)), path);
    }
}

outcome model_walk(source *from, const request *req,
                   outcome (*visit)(void *context, const tensor *one), void *context) {
    /* json-c may hold a long string of the header twice more, and in a buffer that doubles. */
    const tensor_walk walk = {from, max_of(req->memory_bytes / 8, LEAST_HEADER_ROOM), visit,
                              context};
    if (from->is_pipe) {
        return FAIL("%s is empty or a pipe; a model must be a whole file", from->name);
    }
    return has_suffix(from->name, ".gguf") ? gguf_walk(&walk) : safetensors_walk(&walk);
}

typedef struct search {
    const char *name;
    found_tensor *found;
    int64_t matches;
    char type_name[SHOWN_NAME_SIZE];
    char shown[SHOWN_NAME_SIZE];
} search;

static bool can_be_passed_on(const char *name) {
    size_t length = 0;
    while (isprint((unsigned char)name[length])) {
        length++;
    }
    return name[length] == '\0' && length < SHOWN_NAME_SIZE && strcmp(name, "__metadata__") != 0;
}

static outcome compare(void *context, const tensor *one) {
    search *state = context;
    found_tensor *found = state->found;
    found->tensors++;
    if (!state->name || strcmp(one->name, state->name) == 0) {
        state->matches++;
        found->one = *one;
        found->one.name = found->one.type_name = NULL;
        shown_name(can_be_passed_on(one->name) ? one->name : "", found->name);
        shown_name(one->name, state->shown);
        shown_name(one->type_name, state->type_name);
    }
    return DONE;
}

outcome model_find(found_tensor *found, source *from, const request *req, const char *name) {
    search state = {.name = name, .found = found};
    *found = (found_tensor){0};
    TRY(model_walk(from, req, compare, &state));
    if (!name && state.matches != 1) {
        return MISUSE("%s has %" PRId64
                      " tensors; name one, as in %s:NAME. pitchview show %s lists them",
                      from->name, found->tensors, from->name, from->name);
    }
    if (state.matches == 0) {
        return MISUSE("%s has no tensor '%s'; pitchview show %s lists those that it has",
                      from->name, name, from->name);
    }
    if (state.matches > 1) {
        return FAIL("%s has several tensors named '%s'", from->name, name);
    }
    if (found->one.dtype == 0 && !found->one.format) {
        return FAIL(
            "%s: the tensor '%s' has the type %s, which pitchview does not read; describe its "
            "bits with --type and --start %" PRId64,
            from->name, state.shown, state.type_name, found->one.first_byte);
    }
    return found->one.rank <= PV_MAX_RANK
               ? DONE
               : FAIL("%s: the tensor '%s' has %d axes, and an array has at most %d", from->name,
                      state.shown, found->one.rank, PV_MAX_RANK);
}
