/* Reads the elements of an operand, wherever it lives. */
#ifndef BENCH_READER_H
#define BENCH_READER_H

#include "harness/job.h"

enum {
    WINDOW_BYTES = 8192
};

/* An input is read from its pattern, and an output through a window that is copied to the host. */
typedef struct reader {
    const operand *array;
    bool failed;
    int64_t window_first;
    int64_t window_end;
    uint8_t window[WINDOW_BYTES];
} reader;

/* The bits of one component; `part` is 1 for an imaginary one. */
uint64_t read_code(reader *from, const int64_t *index, int part);
double read_value(reader *from, const int64_t *index, int part);

#endif
