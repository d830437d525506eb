/* Loads the file of --table, which stays in memory for the whole run. */
#include "cli/commands/convert/conversion.h"
#include "cli/stream/scratch.h"

#include <inttypes.h>

enum {
    MAX_CODE_BITS = 16
};

static outcome check_codes(const element_type *type, const input *file) {
    char name[PV_DTYPE_NAME_SIZE];
    const int bits = pv_dtype_bits(pv_dtype_component(type->dtype));
    if (type->format && !type_has_codes(type)) {
        return MISUSE("--table needs codes of one type, which %s does not have", type->format);
    }
    if (!pv_dtype_is_integer(type->dtype) || bits > MAX_CODE_BITS) {
        return MISUSE("--table needs an input of integers of at most %d bits, not %s",
                      MAX_CODE_BITS, type_text(type, name));
    }
    if (file->data.extent[0] != (int64_t)1 << bits) {
        return MISUSE("--table: %s has %" PRId64 " entries, but %s needs one for each of its %d "
                      "codes",
                      file->from.name, file->data.extent[0], type_text(type, name), 1 << bits);
    }
    return DONE;
}

outcome lookup_open(conversion *job) {
    param *table = &job->lookup;
    TRY(input_open_list(&table->in, job->req, ROLE_TABLE));
    TRY(check_codes(&job->in.data.type, &table->in));
    const box whole = whole_box(1, table->in.data.extent);
    job->options.table = &table->view;
    return input_read(&table->in, &whole, &table->view);
}
