/* Moves the steps of a chunk between an operand and its buffer, a run of adjacent codes at a time.
 */
#include "cpu/run/chunk.h"

#include "cpu/tuning.h"

enum {
    FEW_UNITS = 128,
    FIELD_BITS = 56 /* Runs that are not whole bytes move in fields of this length. */
};

/* One run of each step. */
typedef struct runs {
    const pvi_kernels *kernels;
    uint8_t *array; /* With `array_bit`, the run at position 0. */
    uint8_t *buffer;
    int64_t array_bit;
    int64_t buffer_bit;
    int64_t array_step;
    int64_t buffer_step;
    int64_t bits;
    const int64_t *position;
    const int64_t *next_position;
    int64_t count;
    int64_t next_count;
    pvi_format format;
    bool scatters;
    bool streams;
} runs;

static void move_bits(const runs *self) {
    pvi_format field = self->format;
    for (int64_t i = 0; i < self->count; i++) {
        const int64_t in_array = self->array_bit + self->position[i] * self->array_step;
        const int64_t in_buffer = self->buffer_bit + i * self->buffer_step;
        for (int64_t done = 0; done < self->bits; done += FIELD_BITS) {
            field.bits = (uint8_t)pvi_min(self->bits - done, FIELD_BITS);
            if (self->scatters) {
                pvi_store_code(self->array, in_array + done, field,
                               pvi_load_code(self->buffer, in_buffer + done, field));
            } else {
                pvi_store_code(self->buffer, in_buffer + done, field,
                               pvi_load_code(self->array, in_array + done, field));
            }
        }
    }
}

static inline __attribute__((always_inline)) void move_units(runs self, size_t size,
                                                             bool scatters) {
    uint8_t *array = self.array + (self.array_bit >> 3);
    uint8_t *buffer = self.buffer + (self.buffer_bit >> 3);
    const int64_t pitch = self.array_step >> 3;
    for (int64_t i = 0; i < self.count; i++, buffer += self.buffer_step >> 3) {
        uint8_t *unit = array + self.position[i] * pitch;
        memcpy(scatters ? unit : buffer, scatters ? buffer : unit, size);
    }
    /* Many units keep the memory busy by themselves. */
    for (int64_t i = 0; self.next_count <= FEW_UNITS && i < self.next_count; i++) {
        pvi_prefetch_to_l2((uintptr_t)(array + self.next_position[i] * pitch));
    }
}

static inline __attribute__((always_inline)) void move_units_of(const runs *self, size_t size) {
    if (self->scatters) {
        move_units(*self, size, true);
    } else {
        move_units(*self, size, false);
    }
}

/* A run that is streamed needs only the lines that it shares with something else. */
static void prefetch_run(uintptr_t first, int64_t bytes, bool streams) {
    const uintptr_t end = first + (uintptr_t)bytes;
    if (!streams) {
        for (uintptr_t line = first & -(uintptr_t)PVI_LINE_BYTES; line < end;
             line += PVI_LINE_BYTES) {
            pvi_prefetch_to_l2(line);
        }
    } else if ((first | end) % PVI_LINE_BYTES != 0) {
        pvi_prefetch_to_l1(first);
        pvi_prefetch_to_l1(end - 1);
    }
}

static void stream_run(const pvi_kernels *kernels, uint8_t *out, const uint8_t *in, int64_t bytes) {
    const int64_t head = (int64_t)(-(uintptr_t)out % PVI_LINE_BYTES);
    const int64_t end = bytes - (bytes - head) % PVI_LINE_BYTES;
    if (head != 0) {
        memcpy(out, in, (size_t)head);
    }
    kernels->stream(out + head, in + head, end - head, &(pvi_paced_cursor){0});
    if (end != bytes) {
        memcpy(out + end, in + end, (size_t)(bytes - end));
    }
}

static void move_rows(const runs *self) {
    const int64_t bytes = self->bits >> 3;
    const int64_t pitch = self->array_step >> 3;
    const bool streams = self->streams && bytes >= PVI_TUNE_MIN_STREAMED_BYTES;
    uint8_t *array = self->array + (self->array_bit >> 3);
    uint8_t *buffer = self->buffer + (self->buffer_bit >> 3);
    for (int64_t i = 0; i < self->count; i++, buffer += self->buffer_step >> 3) {
        uint8_t *row = array + self->position[i] * pitch;
        if (i < self->next_count) {
            prefetch_run((uintptr_t)(array + self->next_position[i] * pitch), bytes, streams);
        }
        if (streams) {
            stream_run(self->kernels, row, buffer, bytes);
        } else {
            const pvi_rows one = {self->scatters ? row : buffer, self->scatters ? buffer : row, 0,
                                  0, 1};
            self->kernels->copy_rows(&one, bytes);
        }
    }
}

static void move_runs(const runs *self) {
    const bool on_bytes =
        (self->array_bit | self->buffer_bit | self->array_step | self->buffer_step | self->bits) %
            8 ==
        0;
    if (!on_bytes) {
        move_bits(self);
    } else if (self->bits == 8) {
        move_units_of(self, 1);
    } else if (self->bits == 16) {
        move_units_of(self, 2);
    } else if (self->bits == 32) {
        move_units_of(self, 4);
    } else if (self->bits == 64) {
        move_units_of(self, 8);
    } else {
        move_rows(self);
    }
}

static void move_steps(const pvi_step_copy *copy, const pvi_steps *steps, const pvi_steps *next,
                       bool scatters, bool streams) {
    const pvi_plan *plan = &copy->plan;
    const pvi_operand *array = &plan->operand[copy->is_written ? PVI_DST : PVI_SRC];
    const pvi_operand *buffer = &plan->operand[copy->is_written ? PVI_SRC : PVI_DST];
    const int axis = plan->index_axis;
    const int bits = array->format.bits;
    const int run_axes = axis != 0 && array->step[0] == bits && buffer->step[0] == bits;
    const pvi_kernels *kernels = pvi_kernels_current();
    runs self = {.kernels = kernels,
                 .array = array->data,
                 .buffer = buffer->data,
                 .array_step = array->step[axis],
                 .buffer_step = buffer->step[axis],
                 .bits = run_axes ? bits * plan->extent[0] : bits,
                 .position = steps->position[copy->kind],
                 .next_position = next ? next->position[copy->kind] : NULL,
                 .count = steps->count,
                 .next_count = next ? next->count : 0,
                 .format = array->format,
                 .scatters = scatters,
                 .streams = streams && kernels->stream};
    int64_t extent[PVI_MAX_AXES];
    int64_t index[PVI_MAX_AXES] = {0};
    memcpy(extent, plan->extent, sizeof extent);
    extent[axis] = 1;
    do {
        self.array_bit = pvi_operand_bit(array, plan->rank, index);
        self.buffer_bit = pvi_operand_bit(buffer, plan->rank, index);
        move_runs(&self);
    } while (pvi_next_index(index, extent, run_axes, plan->rank));
}

void pvi_gather_steps(const pvi_step_copy *copy, const pvi_steps *steps, const pvi_steps *next) {
    move_steps(copy, steps, next, false, false);
}

void pvi_scatter_steps(const pvi_step_copy *copy, const pvi_steps *steps, const pvi_steps *next,
                       bool streams) {
    move_steps(copy, steps, next, true, streams);
}
