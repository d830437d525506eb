/* Reads single elements of an operand, bit by bit, for the check. */
#include "harness/reader.h"

#include "harness/machine.h"
#include "harness/numbers.h"

static unsigned read_byte(reader *from, int64_t offset) {
    const region *memory = &from->array->memory;
    if (memory->content) {
        return memory->content->bytes[offset % PATTERN_BYTES];
    }
    if (offset < from->window_first || offset >= from->window_end) {
        from->window_first = max_i64(offset - WINDOW_BYTES / 2, 0);
        from->window_end = min_i64(from->window_first + WINDOW_BYTES, memory->size_bytes);
        from->failed |=
            !machine_copy(memory->space, from->window, memory->bytes + from->window_first,
                          from->window_end - from->window_first);
    }
    return from->window[offset - from->window_first];
}

uint64_t read_code(reader *from, const int64_t *index, int part) {
    const pv_view *view = &from->array->view;
    const int bits = pv_dtype_bits(pv_dtype_component(view->dtype));
    const int64_t first_bit = BYTES((const uint8_t *)view->data - from->array->memory.bytes) +
                              pv_view_offset_bits(view, index) + (int64_t)part * bits;
    uint64_t code = 0;
    for (int done = 0; done < bits;) {
        const int skipped = (int)((first_bit + done) % 8);
        const int taken = (int)min_i64(8 - skipped, bits - done);
        const uint64_t byte = read_byte(from, (first_bit + done) / 8);
        const uint64_t mask = (1U << taken) - 1;
        if (view->dtype & PV_BE) {
            code = code << taken | (byte >> (8 - skipped - taken) & mask);
        } else {
            code |= (byte >> skipped & mask) << done;
        }
        done += taken;
    }
    return code;
}

double read_value(reader *from, const int64_t *index, int part) {
    return value_of_code(from->array->view.dtype, read_code(from, index, part));
}
