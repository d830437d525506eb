/* Chooses the steps of each chunk, and converts it: see schedule/chunks.h. */
#include "cpu/indexed.h"

#include "base/error.h"
#include "cpu/pool.h"
#include "cpu/reduce/scales.h"
#include "cpu/run/convert.h"
#include "plan/records.h"

#include <inttypes.h>

/* ---- Reading indices ---- */

/* As pvi_index_at(), for `count` steps from `first`. */
static void read_index(int64_t *positions, const pvi_list *index, int64_t first, int64_t count) {
    const pvi_format format = index->format;
    const bool is_plain = !format.big_endian && (index->start | index->step) % 8 == 0;
    const uint8_t *entry = index->data + ((index->start + first * index->step) >> 3);
    const int64_t pitch = index->step >> 3;
    if (is_plain && format.family == PVI_SIGNED && format.bits == 64) {
        for (int64_t i = 0; i < count; i++) {
            memcpy(&positions[i], entry + i * pitch, sizeof positions[i]);
        }
    } else if (is_plain && format.bits == 32) {
        const int64_t kept = format.family == PVI_SIGNED ? -1 : (int64_t)UINT32_MAX;
        for (int64_t i = 0; i < count; i++) {
            int32_t word;
            memcpy(&word, entry + i * pitch, sizeof word);
            positions[i] = word & kept;
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            positions[i] = pvi_index_at(index, first + i);
        }
    }
}

static pv_status check_index(const pvi_plan *plan, int which) {
    enum {
        AT_ONCE = 256
    };
    const pvi_list *index = &plan->list[which];
    const int64_t steps = index->step == 0 ? 1 : plan->extent[plan->index_axis];
    for (int64_t first = 0; first < steps; first += AT_ONCE) {
        int64_t positions[AT_ONCE];
        const int64_t count = pvi_min(steps - first, AT_ONCE);
        read_index(positions, index, first, count);
        for (int64_t i = 0; i < count; i++) {
            if (positions[i] >= index->limit) {
                const char *side = which == PVI_DST_INDEX ? "dst" : "src";
                return PVI_FAIL(PV_ERR_RANGE,
                                "%s_index[%" PRId64 "] is %" PRIu64 ", but %s has extent %" PRId64
                                " along index_axis",
                                side, index->is_reversed ? steps - 1 - first - i : first + i,
                                pvi_list_code(index, first + i), side, index->limit);
            }
        }
    }
    return PV_OK;
}

pv_status pvi_check_indices(const pvi_plan *plan) {
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        PVI_TRY(pvi_plan_has_list(plan, which) ? check_index(plan, which) : PV_OK);
    }
    return PV_OK;
}

/* ---- Choosing steps ---- */

typedef struct indexed_run {
    const pvi_plan *plan;
    const pvi_scale_config *config;
    pvi_chunking chunking;
    _Atomic int64_t next_task; /* A task is one share of one box. */
    int64_t tasks;
} indexed_run;

/* A thread's way through the steps of a task. */
typedef struct step_cursor {
    const indexed_run *run;
    int64_t share;
    int64_t next;
    int64_t end;
} step_cursor;

static bool takes_step(const step_cursor *at, const pvi_steps *steps, int64_t i) {
    const pvi_plan *plan = at->run->plan;
    const pvi_chunking *chunking = &at->run->chunking;
    bool takes = true;
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        takes &= !pvi_plan_has_list(plan, which) ||
                 (uint64_t)steps->position[which][i] < (uint64_t)plan->list[which].limit;
    }
    if (!takes || !chunking->shares_by_position || chunking->shares == 1) {
        return takes;
    }
    const uint64_t position = (uint64_t)steps->position[pvi_index_of(plan, PVI_DST)][i];
    const uint64_t hash = (position >> chunking->position_shift) * 0x9e3779b97f4a7c15U >> 32;
    return (int64_t)(hash * (uint64_t)chunking->shares >> 32) == at->share;
}

/* Finds the steps of the next chunk, which are none at the end. Random numbers follow from the
 * first step, so a chunk that needs those ends at a gap. */
static void choose_steps(pvi_steps *steps, step_cursor *at) {
    const pvi_plan *plan = at->run->plan;
    const int64_t full = at->run->chunking.steps;
    int64_t count = 0;
    while (count < full && at->next < at->end) {
        const int64_t first = count;
        const int64_t end = first + pvi_min(full - count, at->end - at->next);
        for (int which = 0; which < PVI_INDEX_COUNT; which++) {
            if (pvi_plan_has_list(plan, which)) {
                read_index(&steps->position[which][first], &plan->list[which], at->next,
                           end - first);
            }
        }
        for (int64_t i = first; i < end; i++, at->next++) {
            if (takes_step(at, steps, i)) {
                steps->position[PVI_DST_INDEX][count] = steps->position[PVI_DST_INDEX][i];
                steps->position[PVI_SRC_INDEX][count] = steps->position[PVI_SRC_INDEX][i];
                steps->position[PVI_OWN_NUMBER][count++] = at->next;
            } else if (count > 0 && plan->conv.rounding == PV_ROUND_STOCHASTIC) {
                steps->count = count;
                return;
            }
        }
    }
    steps->count = count;
}

/* ---- A chunk ---- */

static int position_kind(const pvi_plan *plan, int role) {
    const int which = pvi_index_of(plan, role);
    return which == PVI_NO_INDEX ? PVI_OWN_NUMBER : which;
}

/* The operands that change from step to step, and have memory. */
static uint32_t moving_operands(const pvi_plan *plan) {
    uint32_t moving = 0;
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        const bool has_memory = pvi_plan_has(plan, role) && role != PVI_ORDINAL;
        moving |= (uint32_t)(has_memory && plan->operand[role].step[plan->index_axis] != 0) << role;
    }
    return moving;
}

/* An operand needs no buffer if moving its pointer brings all the steps into their places. */
static uint32_t choose_buffered(const pvi_plan *plan, uint32_t moving, const pvi_steps *steps) {
    const int64_t *number = steps->position[PVI_OWN_NUMBER];
    const bool has_gaps = number[steps->count - 1] - number[0] >= steps->count;
    uint32_t buffered = 0;
    for (uint32_t left = moving; left != 0; left &= left - 1) {
        const int role = __builtin_ctz(left);
        const bool is_in_order =
            position_kind(plan, role) == PVI_OWN_NUMBER ? !has_gaps : steps->count == 1;
        buffered |= (uint32_t)(!is_in_order || plan->operand[role].step[plan->index_axis] % 8 != 0)
                    << role;
    }
    return buffered;
}

/* Finds the range of bytes that holds a step of a chunk's source. It stays empty if prefetching
 * that would not pay. */
static pvi_rows_ahead find_src_rows(const pvi_plan *chunk) {
    const pvi_operand *src = &chunk->operand[PVI_SRC];
    const bool has_records = pvi_holds_records(chunk, PVI_SRC);
    const int64_t step = src->step[chunk->index_axis];
    int64_t first = src->start;
    int64_t bits = has_records ? 8 * pvi_row_bytes(chunk, chunk->extent) : src->format.bits;
    int64_t used_bits = bits;
    for (int axis = has_records ? chunk->row_axis + 1 : 0; axis < chunk->rank; axis++) {
        const int64_t extent =
            axis == chunk->index_axis || src->step[axis] == 0 ? 1 : chunk->extent[axis];
        first += pvi_min((extent - 1) * src->step[axis], 0);
        bits += (extent - 1) * pvi_abs(src->step[axis]);
        used_bits *= extent;
    }
    const int64_t bytes = pvi_ceil_div(bits, 8);
    const bool pays = step != 0 && step % 8 == 0 && bits / 2 <= used_bits &&
                      bytes >= PVI_SEGMENT_BYTES && bytes <= PVI_TUNE_STEP_AHEAD_BYTES;
    return (pvi_rows_ahead){.data = (uintptr_t)src->data + (uintptr_t)(first >> 3),
                            .pitch = step / 8,
                            .row_bytes = pays ? bytes : 0,
                            .bytes_per_component =
                                (float)(bytes * chunk->extent[chunk->index_axis]) /
                                (float)pvi_plan_count(chunk)};
}

/* The source of the next chunk. Steps that follow each other in memory become one row. */
static pvi_rows_ahead rows_of(const pvi_rows_ahead *all, int kind, const pvi_steps *next) {
    pvi_rows_ahead rows = *all;
    const bool is_run = kind == PVI_OWN_NUMBER && rows.pitch == rows.row_bytes && next->count > 0;
    rows.position = next->position[kind];
    rows.end = rows.position + (is_run ? 1 : next->count);
    rows.row_bytes *= is_run ? next->count : 1;
    return rows;
}

/* Makes the ordinary plan of a box at so many steps from the first, with its copies. */
static void schedule_chunk(pvi_chunk_space *space, const indexed_run *run, const pvi_box *box,
                           int64_t count) {
    pvi_plan *chunk = &space->plan;
    *chunk = *run->plan;
    for (int axis = 0; axis < chunk->rank; axis++) {
        pvi_plan_crop(chunk, axis, box->first[axis],
                      axis == chunk->index_axis ? count : box->extent[axis]);
    }
    chunk->clipped = chunk->counts_only_steps ? NULL : chunk->clipped;
    chunk->threads = 1;
    space->src_rows = find_src_rows(chunk);
    /* Each copy is to keep the order of its steps, as that of an operand with an index does. */
    chunk->list[__builtin_ctz(chunk->lists)].roles |= space->buffered;
    uint8_t *buffer = space->buffers;
    space->copy_count = 0;
    for (uint32_t left = space->buffered; left != 0; left &= left - 1) {
        const int role = __builtin_ctz(left);
        pvi_step_copy *copy = &space->copies[space->copy_count++];
        copy->role = role;
        copy->kind = position_kind(run->plan, role);
        copy->is_written = role == PVI_DST || (role == PVI_LOW && chunk->low_is_dst);
        const int64_t bytes = pvi_plan_packed_bytes(chunk, role);
        pvi_plan_redirect(chunk, role, buffer, &copy->plan);
        if (run->config && role >= PVI_FIRST_PARAM) {
            copy->is_written = true;
            pvi_plan_reverse_copy(&copy->plan);
        }
        buffer += pvi_round_up(bytes, PVI_LINE_BYTES);
    }
    chunk->lists &= (uint8_t)~PVI_INDEX_LISTS;
    pvi_plan_simplify(chunk);
    const pvi_job_size size = run->chunking.work.size;
    pvi_schedule_chunk(&space->pass, chunk, run->config,
                       space->buffered >> PVI_DST & 1 && size == PVI_JOB_HUGE ? PVI_JOB_LARGE
                                                                              : size);
}

static void bind_chunk(pvi_binding *binding, const pvi_chunk_space *space, const pvi_plan *plan,
                       uint32_t moving, const pvi_steps *steps) {
    const int axis = plan->index_axis;
    pvi_binding_of(binding, &space->plan);
    for (uint32_t left = moving & ~space->buffered; left != 0; left &= left - 1) {
        const int role = __builtin_ctz(left);
        binding->data[role] +=
            steps->position[position_kind(plan, role)][0] * (plan->operand[role].step[axis] / 8);
    }
    if (plan->conv.rounding == PV_ROUND_STOCHASTIC) {
        binding->first_index +=
            (uint64_t)(steps->position[PVI_OWN_NUMBER][0] * plan->operand[PVI_ORDINAL].step[axis]);
    }
}

static void run_task(const indexed_run *run, pvi_workspace *workspace, int64_t task) {
    const pvi_plan *plan = run->plan;
    const pvi_chunking *chunking = &run->chunking;
    const uint32_t moving = moving_operands(plan);
    const int64_t all = plan->extent[plan->index_axis];
    const int64_t length = chunking->shares_by_position ? all : pvi_ceil_div(all, chunking->shares);
    pvi_chunk_space *space = &workspace->chunk;
    pvi_box box;
    pvi_grid_box(&chunking->boxes, task / chunking->shares, &box);
    step_cursor at = {run, task % chunking->shares, 0, 0};
    at.next = chunking->shares_by_position ? 0 : at.share * length;
    at.end = pvi_min(at.next + length, all);
    choose_steps(&space->steps[0], &at);
    for (int64_t turn = 0, scheduled = 0; space->steps[turn].count > 0; turn ^= 1) {
        const pvi_steps *steps = &space->steps[turn];
        pvi_steps *next = &space->steps[turn ^ 1];
        choose_steps(next, &at);
        const uint32_t buffered = choose_buffered(plan, moving, steps);
        if (steps->count != scheduled || buffered != space->buffered) {
            space->buffered = buffered;
            schedule_chunk(space, run, &box, scheduled = steps->count);
        }
        pvi_rows_ahead ahead = rows_of(&space->src_rows, position_kind(plan, PVI_SRC), next);
        const pvi_step_copy *end = space->copies + space->copy_count;
        for (const pvi_step_copy *copy = space->copies; copy < end; copy++) {
            if (!copy->is_written || pvi_keeps_bits(&space->plan, PVI_DST)) {
                pvi_gather_steps(copy, steps,
                                 copy->role == PVI_SRC && ahead.row_bytes != 0 ? NULL : next);
            }
        }
        pvi_binding binding;
        bind_chunk(&binding, space, plan, moving, steps);
        (run->config ? pvi_run_scales : pvi_run_conversion)(
            &(pvi_bound_pass){&space->pass, &binding, workspace, &ahead});
        for (const pvi_step_copy *copy = space->copies; copy < end; copy++) {
            if (copy->is_written) {
                pvi_scatter_steps(copy, steps, next, chunking->work.size == PVI_JOB_HUGE);
            }
        }
    }
}

/* ---- Threads ---- */

static void run_tasks(indexed_run *run, pvi_workspace *workspace) {
    for (int64_t task; (task = atomic_fetch_add_explicit(&run->next_task, 1,
                                                         memory_order_relaxed)) < run->tasks;) {
        run_task(run, workspace, task);
    }
    const pvi_kernels *kernels = pvi_kernels_current();
    if (kernels->stream) {
        kernels->end_streaming();
    }
}

static void start_worker(void *context, int64_t number) {
    (void)number;
    pvi_workspace *workspace = pvi_thread_workspace();
    if (workspace) {
        run_tasks(context, workspace);
    }
}

void pvi_run_indexed(const pvi_plan *plan, const pvi_scale_config *config,
                     pvi_workspace *callers_workspace) {
    indexed_run run = {.plan = plan, .config = config};
    pvi_choose_chunks(&run.chunking, plan);
    run.tasks = pvi_grid_box_count(&run.chunking.boxes) * run.chunking.shares;
    const int threads = run.chunking.work.threads;
    if (threads > 1) {
        pvi_run_tasks(threads, start_worker, &run, threads);
    }
    /* This takes what threads with no workspace have left. */
    run_tasks(&run, callers_workspace);
}
