/* A plan's indices (plan/indices.h) in the form that the fast kernels read. */
#ifndef PVI_CUDA_DEVICE_INDICES_H
#define PVI_CUDA_DEVICE_INDICES_H

#include "plan/indices.h"

/* An index whose entries are aligned words of 4 or 8 bytes, low byte first. */
typedef struct pvi_kernel_index {
    const uint8_t *data; /* Its first entry, or NULL if there is no such index. */
    int64_t pitch;
    uint32_t limit; /* It is below 2^31, so that a negative entry is above it. */
    uint32_t is_long;
} pvi_kernel_index;

/* A step has a position by each index, and its own number. */
typedef struct pvi_kernel_indices {
    pvi_kernel_index index[PVI_INDEX_COUNT];
    uint32_t are_given;
    uint32_t axis;
    /* Which of the three positions dst, src and the parameters take. */
    uint32_t of_dst;
    uint32_t of_src;
    uint32_t of_params;
    uint32_t unused; /* Padding would be part of a compiled kernel's key. */
} pvi_kernel_indices;

/* For pvi_launch.addresses. */
// NOLINTBEGIN(bugprone-macro-parentheses): the name of a member takes none
#define PVI_INDEX_ADDRESSES(type, member)                                                          \
    offsetof(type, member.index[PVI_DST_INDEX].data),                                              \
        offsetof(type, member.index[PVI_SRC_INDEX].data)
// NOLINTEND(bugprone-macro-parentheses)

/* Whether the entries of an index are such words. */
bool pvi_index_is_plain(const pvi_list *index);

/* Whether the positions of a plan's indices, if it has any, fit the struct; and whether their
 * entries do too. */
bool pvi_kernels_take_positions(const pvi_plan *plan);
bool pvi_kernels_take_indices(const pvi_plan *plan);

pvi_kernel_indices pvi_kernel_indices_of(const pvi_plan *plan);

#endif
