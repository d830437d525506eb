/* The processor under test, and plain operations on bytes in any of its memory spaces. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "harness/bench.h"

bool machine_open(const settings *options);
void machine_close(void);

/* The stream for all work; NULL on the CPU. */
pv_stream machine_stream(void);
bool machine_sync(void);

/* Returns whether a call of baseline/gpu.h succeeded, and records its message if it did not. */
bool gpu_succeeded(const char *message);

/* These two wait. `space` is PV_DEVICE if any of the bytes are on the GPU. */
bool machine_copy(pv_space space, void *to, const void *from, int64_t bytes);
bool machine_set(pv_space space, void *to, int byte, int64_t bytes);

/* Prints the processor's name and how the library will use it. */
void machine_print(const settings *options);

#endif
