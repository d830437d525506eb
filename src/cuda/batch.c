#include "cuda/batch.h"

#include "base/error.h"
#include "cuda/convert/rows/any_args.h"
#include "cuda/device/entry.h"
#include "cuda/gpu.h"
#include "cuda/scheduling.h"
#include "cuda/shape_key.h"
#include "cuda/tuning.h"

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
    int64_t blocks;      /* The thread blocks that its members would have alone. */
    int64_t blocks_left; /* Those that have no entry yet. */
    uint32_t entries;    /* Where its entries are in the table. */
    uint32_t entry_count;
} group;

/* One job's launch. The entry covers none of its thread blocks yet. */
typedef struct member {
    pvi_batch_entry entry;
    uint32_t blocks;
    uint32_t group;
} member;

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
    PVI_TRY(pvi_schedule_plan(plan, config, &batch->scheduler));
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
    batch->phases = (int32_t)pvi_max(batch->phases, phase + 1);
    return pvi_bytes_append(&batch->groups, &(group){.kernel = kernel, .phase = phase},
                            sizeof(group));
}

/* The bases of a job, and what the kernel adds to each when it runs. */
typedef struct job_bases {
    pvi_bases known;
    uint8_t origin[PVI_BASE_COUNT];
} job_bases;

static pv_status add_member(pvi_gpu_batch *batch, const shape_launch *kept,
                            const job_bases *bases) {
    const pvi_launch *launch = &kept->launch;
    member added = {.entry.args = (uint32_t)kept->args, .blocks = launch->blocks};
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
        PVI_TRY(add_member(batch, &launches[i], &bases));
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

pv_status pvi_gpu_batch_add(pvi_gpu_batch *batch, const pvi_plan *plan,
                            const pvi_scale_config *config, bool over_pcie, bool follows) {
    batch->scheduler.target.over_pcie = over_pcie;
    batch->next_phase = follows ? batch->next_phase : 0;
    return add_job(batch, plan, config, false);
}

/* ---- The entries ---- */

/* Deals a member's thread blocks out to entries, which it writes unless `entries` is NULL. */
static void deal_blocks(group *joined, const member *dealt, pvi_batch_entry *entries) {
    const uint32_t most =
        (uint32_t)pvi_min(1 + joined->blocks / PVI_BATCH_BLOCKS_PER_STEP, PVI_BATCH_MOST_BLOCKS);
    for (uint32_t first = 0; first < dealt->blocks;) {
        const uint32_t count = joined->blocks_left <= PVI_BATCH_TAIL_BLOCKS
                                   ? 1
                                   : (uint32_t)pvi_min(most, dealt->blocks - first);
        if (entries) {
            entries[joined->entry_count] = dealt->entry;
            entries[joined->entry_count].first_block = first;
            entries[joined->entry_count].block_count = (uint16_t)count;
        }
        joined->entry_count++;
        joined->blocks_left -= count;
        first += count;
    }
}

static void deal_all_blocks(const pvi_gpu_batch *batch, bool writes) {
    group *groups = groups_of(batch);
    const member *members = (const void *)batch->members.data;
    for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
        groups[i].blocks_left = groups[i].blocks;
        groups[i].entry_count = 0;
    }
    for (size_t i = 0; i < batch->members.size / sizeof *members; i++) {
        group *joined = &groups[members[i].group];
        deal_blocks(joined, &members[i], writes ? in_table(batch, joined->entries) : NULL);
    }
}

pv_status pvi_gpu_batch_finish(pvi_gpu_batch *batch) {
    deal_all_blocks(batch, false);
    for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
        group *joined = &groups_of(batch)[i];
        PVI_TRY(take_units(batch, joined->entry_count * sizeof(pvi_batch_entry), &joined->entries));
    }
    deal_all_blocks(batch, true);
    pvi_bytes_free(&batch->members);
    pvi_bytes_free(&batch->shapes);
    return PV_OK;
}

void pvi_gpu_batch_free(pvi_gpu_batch *batch) {
    pvi_bytes_free(&batch->table);
    pvi_bytes_free(&batch->groups);
    pvi_bytes_free(&batch->row_args);
    pvi_bytes_free(&batch->members);
    pvi_bytes_free(&batch->shapes);
}

/* ---- Running ---- */

/* `args` holds all that does not depend on the group. The launch is repeated `count` times. */
static pv_status launch_group(const group *joined, pvi_batch_args args, int64_t count,
                              pv_stream stream) {
    const pvi_entry entry = pvi_entry_of(joined->kernel);
    args.entries = joined->entries;
    args.entry_count = pvi_make_divisor(joined->entry_count);
    memcpy(args.addresses, joined->addresses, joined->address_count * sizeof args.addresses[0]);
    return pvi_launch_function(entry.batched, (uint32_t)(joined->entry_count * count),
                               PVI_BATCH_SHARED_BYTES(entry.args_bytes) + joined->shared_bytes,
                               &args, stream);
}

static pv_status launch_groups(const pvi_gpu_batch *batch, pvi_batch_args args, int64_t count,
                               pv_stream stream) {
    for (int32_t phase = 0; phase < batch->phases; phase++) {
        for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
            const group *joined = &groups_of(batch)[i];
            PVI_TRY(joined->phase == phase ? launch_group(joined, args, count, stream) : PV_OK);
        }
    }
    return PV_OK;
}

pv_status pvi_gpu_batch_run(const pvi_gpu_batch *batch, const uint8_t *table, uint8_t *scratch,
                            pv_stream stream) {
    return launch_groups(batch, (pvi_batch_args){.table = table, .scratch = scratch}, 1, stream);
}

/* ---- Pairs ---- */

/* The kernel for any rows finds its own way to each pair, so that one thread block can take several
 * small ones. It needs no table, and no more alignment than it was scheduled for. */
static bool is_one_row_launch(const pvi_gpu_batch *batch) {
    return pvi_gpu_batch_launches(batch) == 1 &&
           groups_of(batch)->kernel.family == PVI_KERNEL_ANY_ROWS;
}

/* Moves that launch's arguments out of the table, bound but for the pairs. */
static pv_status take_row_args(pvi_gpu_batch *batch) {
    const group *joined = groups_of(batch);
    const member *only = (const void *)batch->members.data;
    const pvi_batch_binding *binding = in_table(batch, only->entry.binding);
    uint8_t *args = in_table(batch, only->entry.args);
    for (uint32_t i = 0; i < joined->address_count; i++) {
        memcpy(args + joined->addresses[i], &binding->value[i], sizeof binding->value[i]);
    }
    const size_t size = (size_t)only->entry.args_units * PVI_TABLE_UNIT_BYTES;
    batch->table.size = 0;
    return pvi_bytes_append(&batch->row_args, args,
                            (size_t)pvi_min((int64_t)size, sizeof(pvi_any_rows_args)));
}

pv_status pvi_gpu_batch_for_pairs(pvi_gpu_batch *batch, const pvi_plan *plan, bool over_pcie,
                                  uint64_t period, bool *fits) {
    batch->scheduler.target.over_pcie = over_pcie;
    batch->scheduler.target.address_period =
        (uint32_t)(period < PVI_SYMBOL_PERIOD ? period : PVI_SYMBOL_PERIOD);
    PVI_TRY(add_job(batch, plan, NULL, true));
    *fits = is_one_row_launch(batch) || period >= PVI_CHUNK_BITS / 8;
    return is_one_row_launch(batch) ? take_row_args(batch) : pvi_gpu_batch_finish(batch);
}

static pv_status launch_rows_on_pairs(const pvi_gpu_batch *batch, pvi_pair_arrays pairs,
                                      int64_t count, pv_stream stream) {
    const group *joined = groups_of(batch);
    pvi_any_rows_args args;
    memcpy(&args, batch->row_args.data, batch->row_args.size);
    const uint32_t blocks = pvi_any_rows_repeat(&args, pairs, count);
    return pvi_launch_function(pvi_entry_of(joined->kernel).direct, blocks, joined->shared_bytes,
                               &args, stream);
}

pv_status pvi_gpu_batch_run_pairs(const pvi_gpu_batch *batch, const uint8_t *table,
                                  pvi_pair_arrays pairs, int64_t count, pv_stream stream) {
    /* A launch numbers its threads in 31 bits. */
    int64_t most = count;
    for (int64_t i = 0; i < pvi_gpu_batch_launches(batch); i++) {
        most = pvi_min(most, (PVI_LAUNCH_COMPONENTS - 1) / PVI_BLOCK_THREADS /
                                 groups_of(batch)[i].blocks);
    }
    most = pvi_max(most, 1);
    for (int64_t first = 0; first < count; first += most) {
        const pvi_pair_arrays some = {pairs.dst + first, pairs.src + first};
        const int64_t taken = pvi_min(most, count - first);
        PVI_TRY(is_one_row_launch(batch)
                    ? launch_rows_on_pairs(batch, some, taken, stream)
                    : launch_groups(batch, (pvi_batch_args){.table = table, .pairs = some}, taken,
                                    stream));
    }
    return PV_OK;
}
