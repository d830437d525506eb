/* The key of a schedule: everything about a symbolic plan that scheduling looks at, as a short run
 * of words. Plans with equal keys get equal launches. */
#ifndef PVI_CUDA_SHAPE_KEY_H
#define PVI_CUDA_SHAPE_KEY_H

#include "plan/scales.h"

/* A key is never longer than this. A record is larger than a scale config, and comes without one.
 */
#define PVI_MAX_KEY_BYTES (sizeof(pvi_plan) + sizeof(pvi_levels) + sizeof(pvi_record) + 64)

/* Writes the key, and returns how many words it has. `config` may be NULL. */
size_t pvi_shape_key(uint64_t *key, const pvi_plan *plan, const pvi_scale_config *config,
                     bool over_pcie);

uint64_t pvi_hash_key(const uint64_t *key, size_t words);

#endif
