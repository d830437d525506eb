/* The memory that a layout touches, in the unit that a GPU fetches. */
#ifndef BENCH_SECTORS_H
#define BENCH_SECTORS_H

#include <stdint.h>

enum {
    SECTOR_BYTES = 32
};

/* Orders the axes by the size of their steps, smallest first. */
void sort_axes_by_step(int rank, const int64_t *step_bits, int *axes);

typedef struct sector_count {
    int64_t touched; /* They hold a bit of an element. */
    int64_t filled;  /* They hold nothing else. */
} sector_count;

/* Counts exactly. The buffer starts a sector, and each axis steps over all those with smaller
 * steps. */
sector_count count_sectors(int rank, const int64_t *extent, const int64_t *step_bits,
                           int64_t start_bits, int element_bits);

#endif
