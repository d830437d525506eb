#include "cuda/batch.h"

#include "base/error.h"
#include "cuda/device/entry.h"
#include "cuda/gpu.h"
#include "cuda/scheduling.h"
#include "cuda/shape_key.h"
#include "cuda/tuning.h"

#include <stdlib.h>

/* In `shapes`, a shape is followed by its key, and then by its launches. */
typedef struct shape {
    size_t key_words;
    size_t launch_count;
    int64_t scratch_bytes;
} shape;

typedef struct shape_launch {
    pvi_launch launch; /* Its `args` is NULL. */
    uint64_t args;     /* Where they are in the table, still with symbolic addresses. */
} shape_launch;

/* The launches of one phase and one kernel, which run as one. */
typedef struct group {
    pvi_kernel kernel;
    int32_t phase;
    uint32_t shared_bytes;
    uint32_t address_count;
    const uint16_t *addresses;
    int64_t blocks;   /* The thread blocks that its members would have alone. */
    uint32_t entries; /* Where its entries are in the table. */
    uint32_t entry_count;
} group;

/* One job's launch. The entry covers none of its thread blocks yet. */
typedef struct member {
    pvi_batch_entry entry;
    uint32_t blocks;
    uint32_t group;
    uint32_t variant; /* See variant_of(). */
    uint32_t next;    /* 1 more than the next member of the same variant, or 0. */
} member;

enum {
    VARIANT_BITS = 8,
    VARIANTS = 1 << VARIANT_BITS,
    /* What a simple job adds to the table, and to the list of shapes. */
    USUAL_TABLE_BYTES = 1024,
    USUAL_SHAPE_BYTES = 384
};

static group *groups_of(const pvi_gpu_batch *batch) {
    return (void *)batch->groups.data;
}

int64_t pvi_gpu_batch_launches(const pvi_gpu_batch *batch) {
    return (int64_t)(batch->groups.size / sizeof(group));
}

/* Appends room to the table, and gives its offset in units. */
static pv_status take_units(pvi_gpu_batch *batch, size_t size, uint32_t *offset) {
    const size_t rounded = (size + PVI_TABLE_UNIT_BYTES - 1) & -(size_t)PVI_TABLE_UNIT_BYTES;
    if ((batch->table.size + rounded) / PVI_TABLE_UNIT_BYTES > INT32_MAX) {
        return PVI_FAIL(PV_ERR_RANGE, "the batch's table would exceed 32 GiB; split the batch");
    }
    PVI_TRY(pvi_bytes_reserve(&batch->table, rounded));
    *offset = (uint32_t)(batch->table.size / PVI_TABLE_UNIT_BYTES);
    batch->table.size += rounded;
    return PV_OK;
}

static void *in_table(const pvi_gpu_batch *batch, uint64_t offset) {
    return batch->table.data + offset * PVI_TABLE_UNIT_BYTES;
}

/* ---- Scheduling a shape ---- */

static pv_status keep_launch(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_gpu_batch *batch = (pvi_gpu_batch *)scheduler;
    uint32_t args;
    PVI_TRY(take_units(batch, launch->args_bytes, &args));
    memcpy(in_table(batch, args), launch->args, launch->args_bytes);
    shape_launch kept = {*launch, args};
    kept.launch.args = NULL;
    return pvi_bytes_append(&batch->shapes, &kept, sizeof kept);
}

static shape *shape_at(const pvi_gpu_batch *batch, size_t offset) {
    return (void *)(batch->shapes.data + offset);
}

static uint64_t *key_of(shape *found) {
    return (uint64_t *)(found + 1);
}

/* Gives the offset of a symbolic plan's shape, which is scheduled unless it is in the cache. */
static pv_status find_shape(pvi_gpu_batch *batch, const pvi_plan *plan,
                            const pvi_scale_config *config, size_t *offset) {
    PVI_TRY(pvi_bytes_reserve(&batch->shapes, sizeof(shape) + PVI_MAX_KEY_BYTES));
    *offset = batch->shapes.size;
    uint64_t *key = key_of(shape_at(batch, *offset));
    const size_t words = pvi_shape_key(key, plan, config, batch->scheduler.target.over_pcie);
    size_t *cached = &batch->cache[pvi_hash_key(key, words) % PVI_BATCH_CACHE_SIZE];
    if (*cached != 0 && shape_at(batch, *cached - 1)->key_words == words &&
        memcmp(key_of(shape_at(batch, *cached - 1)), key, words * sizeof *key) == 0) {
        *offset = *cached - 1;
        return PV_OK;
    }
    const size_t launches = batch->shapes.size += sizeof(shape) + words * sizeof *key;
    PVI_TRY(pvi_schedule_plan(plan, config, pvi_scratch_symbol(), &batch->scheduler));
    *shape_at(batch, *offset) =
        (shape){words, (batch->shapes.size - launches) / sizeof(shape_launch),
                pvi_round_up(pvi_gpu_scratch_bytes(plan, config), PVI_SYMBOL_PERIOD)};
    *cached = *offset + 1;
    return PV_OK;
}

/* ---- Adding a job ---- */

static pv_status find_group(pvi_gpu_batch *batch, pvi_kernel kernel, int32_t phase,
                            uint32_t *number) {
    for (*number = 0; *number < pvi_gpu_batch_launches(batch); ++*number) {
        const group *found = &groups_of(batch)[*number];
        if (found->phase == phase && memcmp(&found->kernel, &kernel, sizeof kernel) == 0) {
            return PV_OK;
        }
    }
    return pvi_bytes_append(&batch->groups, &(group){.kernel = kernel, .phase = phase},
                            sizeof(group));
}

/* The bases of a job, and what the kernel adds to each when it runs. */
typedef struct job_bases {
    pvi_bases known;
    uint8_t origin[PVI_BASE_COUNT];
} job_bases;

/* Jobs with the same two types run much the same instructions of a kernel. A multiprocessor's
 * instruction cache holds those of only a few such variants, so each variant's jobs run together.
 */
static uint32_t variant_of(const pvi_conversion *conv) {
    const uint32_t types = (uint32_t)conv->from.kind << 24 | (uint32_t)conv->from.bits << 16 |
                           (uint32_t)conv->to.kind << 8 | conv->to.bits;
    return types * 0x9e3779b1U >> (32 - VARIANT_BITS);
}

static pv_status add_member(pvi_gpu_batch *batch, const shape_launch *kept, const job_bases *bases,
                            uint32_t variant) {
    const pvi_launch *launch = &kept->launch;
    member added = {
        .entry.args = (uint32_t)kept->args, .blocks = launch->blocks, .variant = variant};
    added.entry.args_units = (uint16_t)((launch->args_bytes - 1) / PVI_TABLE_UNIT_BYTES + 1);
    PVI_TRY(find_group(batch, launch->kernel, batch->next_phase++, &added.group));
    PVI_TRY(take_units(batch, sizeof(pvi_batch_binding), &added.entry.binding));
    pvi_batch_binding *binding = in_table(batch, added.entry.binding);
    memset(binding->origin, PVI_ORIGIN_UNUSED, sizeof binding->origin);
    for (uint32_t i = 0; i < launch->address_count; i++) {
        const uint64_t symbol = pvi_symbol_at(in_table(batch, kept->args), launch->addresses[i]);
        binding->value[i] = symbol + bases->known.addend[pvi_base_of(symbol)];
        binding->origin[i] = bases->origin[pvi_base_of(symbol)];
    }
    group *joined = &groups_of(batch)[added.group];
    joined->blocks += launch->blocks;
    joined->shared_bytes = (uint32_t)pvi_max(joined->shared_bytes, launch->shared_bytes);
    joined->address_count = (uint32_t)pvi_max(joined->address_count, launch->address_count);
    joined->addresses = launch->addresses;
    return pvi_bytes_append(&batch->members, &added, sizeof added);
}

static pv_status add_job(pvi_gpu_batch *batch, const pvi_plan *plan, const pvi_scale_config *config,
                         bool for_pairs) {
    pvi_plan symbolic;
    job_bases bases;
    size_t offset;
    pvi_detach_plan(&symbolic, &bases.known, plan);
    PVI_TRY(find_shape(batch, &symbolic, config, &offset));
    memset(bases.origin, PVI_ORIGIN_ZERO, sizeof bases.origin);
    bases.origin[PVI_SCRATCH_BASE] = PVI_ORIGIN_SCRATCH;
    bases.known.addend[PVI_SCRATCH_BASE] += (uint64_t)batch->scratch_bytes;
    for (int role = PVI_DST; for_pairs && role <= PVI_SRC; role++) {
        const int base = PVI_FIRST_OPERAND_BASE + role;
        bases.origin[base] = role == PVI_DST ? PVI_ORIGIN_PAIR_DST : PVI_ORIGIN_PAIR_SRC;
        bases.known.addend[base] -= (uintptr_t)plan->operand[role].data;
    }
    shape *found = shape_at(batch, offset);
    const shape_launch *launches = (const void *)(key_of(found) + found->key_words);
    batch->scratch_bytes += found->scratch_bytes;
    for (size_t i = 0; i < found->launch_count; i++) {
        PVI_TRY(add_member(batch, &launches[i], &bases, variant_of(&plan->conv)));
    }
    return PV_OK;
}

pv_status pvi_gpu_batch_begin(pvi_gpu_batch *batch) {
    *batch = (pvi_gpu_batch){.scheduler.emit = keep_launch};
    pvi_gpu_target *target = &batch->scheduler.target;
    PVI_TRY(pvi_shared_bytes_limit(&target->shared_bytes));
    target->shared_bytes -= PVI_MAX_ARGS_BYTES;
    target->address_period = PVI_SYMBOL_PERIOD;
    target->is_batched = true;
    return PV_OK;
}

pv_status pvi_gpu_batch_expect(pvi_gpu_batch *batch, int64_t jobs) {
    const size_t count = (size_t)pvi_min(jobs, PVI_BATCH_EXPECTED_JOBS);
    PVI_TRY(pvi_bytes_reserve(&batch->table, count * USUAL_TABLE_BYTES));
    PVI_TRY(pvi_bytes_reserve(&batch->shapes, count * USUAL_SHAPE_BYTES + PVI_MAX_KEY_BYTES));
    return pvi_bytes_reserve(&batch->members, count * sizeof(member));
}

pv_status pvi_gpu_batch_add(pvi_gpu_batch *batch, const pvi_plan *plan,
                            const pvi_scale_config *config, bool over_pcie, bool follows) {
    batch->scheduler.target.over_pcie = over_pcie;
    batch->next_phase = follows ? batch->next_phase : 0;
    return add_job(batch, plan, config, false);
}

/* ---- The entries ---- */

/* Writes a member's entries, and returns their end. `*left` counts the thread blocks of the launch
 * that have no entry yet. Entries shrink with it, so that the launch ends evenly. */
static pvi_batch_entry *deal_blocks(pvi_batch_entry *end, const member *dealt, int64_t most_blocks,
                                    int64_t *left) {
    pvi_batch_entry entry = dealt->entry;
    const uint32_t blocks = dealt->blocks;
    for (uint32_t first = 0; first < blocks; first += entry.block_count) {
        const int64_t most = pvi_min(1 + *left / PVI_BATCH_BLOCKS_PER_STEP, most_blocks);
        entry.first_block = first;
        entry.block_count = (uint16_t)pvi_min(most, blocks - first);
        *left -= entry.block_count;
        *end++ = entry;
    }
    return end;
}

/* Whether a kernel's threads already take many sections each, as device/entry.cuh expects. */
static bool has_long_blocks(pvi_kernel_family family) {
    return family == PVI_KERNEL_ANY_ROWS ||
           (family >= PVI_KERNEL_DECODE_PLAIN && family <= PVI_KERNEL_ENCODE_SCALED);
}

/* Appends one group's entries to the table. `heads` starts each variant's list of members. */
static pv_status add_entries(pvi_gpu_batch *batch, uint32_t number, const uint32_t *heads) {
    group *joined = &groups_of(batch)[number];
    const member *members = (const void *)batch->members.data;
    const int64_t most = has_long_blocks(joined->kernel.family) ? 1 : PVI_BATCH_MOST_BLOCKS;
    const int64_t shrinking = PVI_BATCH_BLOCKS_PER_STEP * most;
    const size_t room = (size_t)(pvi_min(joined->blocks, shrinking) + joined->blocks / most) +
                        batch->members.size / sizeof *members;
    PVI_TRY(take_units(batch, room * sizeof(pvi_batch_entry), &joined->entries));
    pvi_batch_entry *first = in_table(batch, joined->entries);
    pvi_batch_entry *end = first;
    int64_t left = joined->blocks;
    for (int variant = 0; left > 0; variant++) {
        for (uint32_t next = heads[variant]; next != 0; next = members[next - 1].next) {
            const member *dealt = &members[next - 1];
            end = dealt->group == number ? deal_blocks(end, dealt, most, &left) : end;
        }
    }
    joined->entry_count = (uint32_t)(end - first);
    batch->table.size = (size_t)((uint8_t *)end - batch->table.data);
    return PV_OK;
}

/* The launches of a phase overlap. One that is too small to fill the GPU goes first, so that the
 * larger ones run beside it. */
static int compare_groups(const void *left, const void *right) {
    const group *a = left;
    const group *b = right;
    const int64_t difference = a->phase != b->phase ? a->phase - b->phase : a->blocks - b->blocks;
    return (difference > 0) - (difference < 0);
}

pv_status pvi_gpu_batch_finish(pvi_gpu_batch *batch) {
    member *members = (void *)batch->members.data;
    uint32_t heads[VARIANTS] = {0};
    for (size_t count = batch->members.size / sizeof *members; count > 0; count--) {
        members[count - 1].next = heads[members[count - 1].variant];
        heads[members[count - 1].variant] = (uint32_t)count;
    }
    for (uint32_t number = 0; number < pvi_gpu_batch_launches(batch); number++) {
        PVI_TRY(add_entries(batch, number, heads));
    }
    if (batch->groups.size > 0) {
        qsort(batch->groups.data, batch->groups.size / sizeof(group), sizeof(group),
              compare_groups);
    }
    pvi_bytes_free(&batch->members);
    pvi_bytes_free(&batch->shapes);
    return PV_OK;
}

void pvi_gpu_batch_free(pvi_gpu_batch *batch) {
    pvi_bytes_free(&batch->table);
    pvi_bytes_free(&batch->groups);
    pvi_bytes_free(&batch->members);
    pvi_bytes_free(&batch->shapes);
}

/* ---- Running ---- */

/* `args` holds all that does not depend on the group. Each launch is repeated `count` times. */
static pv_status launch_groups(const pvi_gpu_batch *batch, pvi_batch_args args, int64_t count,
                               pv_stream stream) {
    for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
        const group *joined = &groups_of(batch)[i];
        const pvi_entry entry = pvi_entry_of(joined->kernel);
        args.entries = joined->entries;
        args.entry_count = pvi_make_divisor(joined->entry_count);
        memcpy(args.addresses, joined->addresses, joined->address_count * sizeof args.addresses[0]);
        const pvi_kernel_call call = {
            .function = entry.batched,
            .blocks = (uint32_t)(joined->entry_count * count),
            .shared_bytes = PVI_BATCH_SHARED_BYTES(entry.args_bytes) + joined->shared_bytes,
            .args = &args,
            .may_overlap = i > 0 && joined[-1].phase == joined->phase,
        };
        PVI_TRY(pvi_launch_function(&call, stream));
    }
    return PV_OK;
}

pv_status pvi_gpu_batch_run(const pvi_gpu_batch *batch, const uint8_t *table, uint8_t *scratch,
                            pv_stream stream) {
    return launch_groups(batch, (pvi_batch_args){.table = table, .scratch = scratch}, 1, stream);
}

/* ---- Pairs ---- */

pv_status pvi_gpu_batch_add_pair(pvi_gpu_batch *batch, const pvi_plan *plan) {
    return add_job(batch, plan, NULL, true);
}

int64_t pvi_gpu_batch_most_blocks(const pvi_gpu_batch *batch) {
    int64_t most = 1;
    for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
        most = pvi_max(most, groups_of(batch)[i].blocks);
    }
    return most;
}

pv_status pvi_gpu_batch_run_pairs(const pvi_gpu_batch *batch, const uint8_t *table,
                                  pvi_pair_arrays pairs, int64_t count, pv_stream stream) {
    return launch_groups(batch, (pvi_batch_args){.table = table, .pairs = pairs}, count, stream);
}
