#include "cuda/shape_key.h"

/* Appends bytes, and zeros up to the next word. Padding inside a struct may differ between two
 * equal ones, which can only make a cache miss. */
static uint64_t *put(uint64_t *end, const void *data, size_t size) {
    const size_t words = (size + sizeof *end - 1) / sizeof *end;
    end[words - 1] = 0;
    memcpy(end, data, size);
    return end + words;
}

static uint64_t *put_operand(uint64_t *end, const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    *end++ = (uintptr_t)operand->data;
    *end++ = (uint64_t)operand->start;
    end = put(end, &operand->format, sizeof operand->format);
    for (int axis = 0; axis < plan->rank; axis++) {
        *end++ = (uint64_t)operand->step[axis];
        if (role >= PVI_FIRST_PARAM) {
            *end++ = (uint64_t)operand->block[axis];
            *end++ = (uint64_t)operand->phase[axis];
        }
    }
    return end;
}

size_t pvi_shape_key(uint64_t *key, const pvi_plan *plan, const pvi_scale_config *config,
                     bool over_pcie) {
    const uint8_t head[] = {
        (uint8_t)plan->rank, plan->low_is_dst,
        plan->dst_shift,     config != NULL,
        over_pcie,           plan->record ? 1 + plan->record_role + 2 * plan->row_axis : 0};
    uint64_t *end = put(key, head, sizeof head);
    *end++ = plan->roles;
    *end++ = (uintptr_t)plan->clipped;
    for (int axis = 0; axis < plan->rank; axis++) {
        *end++ = (uint64_t)plan->extent[axis];
    }
    for (uint32_t left = plan->roles; left != 0; left &= left - 1) {
        end = put_operand(end, plan, __builtin_ctz(left));
    }
    *end++ = (uint64_t)plan->padding << PVI_LIST_COUNT | plan->lists;
    for (uint32_t left = plan->lists; left != 0; left &= left - 1) {
        end = put(end, &plan->list[__builtin_ctz(left)], sizeof plan->list[0]);
    }
    if (pvi_plan_is_indexed(plan)) {
        *end++ = (uint64_t)(plan->index_axis << 2 | plan->has_joined_results << 1 |
                            plan->counts_only_steps);
    }
    end = put(end, &plan->conv, sizeof plan->conv);
    const size_t level_count = (size_t)plan->conv.level_count;
    if (level_count != 0) {
        end = put(end, plan->levels->value, level_count * sizeof plan->levels->value[0]);
    }
    if (level_count != 0 && plan->conv.action == PVI_QUANTIZE) {
        end = put(end, plan->levels->code, level_count);
    }
    if (plan->record) {
        *end++ = (uint64_t)plan->operand[plan->record_role].block[plan->row_axis];
        end = put(end, plan->record, pvi_record_size(plan->record));
    }
    return (size_t)((config ? put(end, config, sizeof *config) : end) - key);
}

uint64_t pvi_hash_key(const uint64_t *key, size_t words) {
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++) {
        hash = (hash << 7 | hash >> 57) + key[i];
    }
    return pvi_mix(hash);
}
