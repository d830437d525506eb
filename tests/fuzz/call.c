/* Any descriptors as a call. Each goes through validation and planning. If its views lie in the
 * arena it also runs, on each back end: refused, it must write nothing, and accepted, it must
 * leave the bytes that the oracle does. Then it may run again through a plan, or in a batch with
 * other such calls, and must do as the plain call did. An index that is too large is refused on the
 * CPU alone, so a GPU still runs that call. */
#include "fuzz/arena.h"
#include "support/oracle.h"
#include "support/support.h"

#include "base/integers.h"
#include "base/large.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef enum way {
    PLAIN,
    PLAN, /* created at other addresses, and moved by bindings */
    PAIRS,
    BATCH,
    PREPARED,
    WAY_COUNT
} way;

/* A call in the first arena, and what the plain call gave. */
typedef struct trial {
    pvt_call call;
    bool is_valid;
    bool has_large_index;
    uint64_t doubtful_clips;
    _Alignas(64) uint8_t wanted[ARENA_BYTES];
} trial;

static _Alignas(64) uint8_t before[ARENA_BYTES];
static trial trials[MAX_JOBS];

/* Random bytes make nearly every index wild, so most entries are replaced by positions. */
static void tame_indices(const pvt_call *call, uint64_t manner) {
    const pvt_call in_before = moved_to(before, call);
    const int32_t axis = call->opt.index_axis;
    const int wild_percent = manner % 4 == 3 ? 25 : 0;
    pvt_rng rng = {manner};
    for (int side = PVT_DST; side <= PVT_SRC && axis >= 0 && axis < PV_MAX_RANK; side++) {
        const pv_view *index = &in_before.view[pvt_index_role(side)];
        const int64_t positions = pvi_max(pvi_min(call->view[side].extent[axis], MAX_ELEMENTS), 1);
        pvt_cursor at = {0};
        for (bool more = pv_view_count(index) > 0; more; more = pvt_advance(&at, index)) {
            const int64_t position = manner & 4 ? pvt_between(&rng, -1, positions - 1)
                                                : positions - 1 - at.number % positions;
            if (!pvt_chance(&rng, wild_percent)) {
                pvt_put(index, &at, (uint64_t)position);
            }
        }
    }
}

/* Gives the wanted bits to those results in `got` that may be otherwise. */
static void excuse(const pvt_call *got, trial *test) {
    const pvt_call model = moved_to(test->wanted, &test->call);
    const pvt_call inputs = moved_to(before, &test->call);
    pvt_excuse_nans(got, &model);
    pvt_excuse_repeats(got, &model, &inputs);
    pvt_excuse_clips(got, &model, test->doubtful_clips);
}

/* Whether a call has no fault but its indices' entries, which a plan does not read. */
static bool can_be_planned(const pvt_call *call) {
    pv_options opt;
    const pv_job job = pvt_call_job(call, &opt);
    pv_plan *plan = NULL;
    const bool can = pvt_is_job(call) && pv_plan_create_many(&plan, &job, 1) == PV_OK;
    pv_plan_destroy(plan);
    return can;
}

/* The first back end says whether the call is valid. */
static void judge(trial *test, pv_status status) {
    const pvt_call model = moved_to(test->wanted, &test->call);
    memcpy(test->wanted, before, ARENA_BYTES);
    test->is_valid = status == PV_OK || (status == PV_ERR_RANGE && pvt_has_index(&model) &&
                                         can_be_planned(&test->call));
    test->has_large_index = test->is_valid && pvt_has_large_index(&model);
    test->doubtful_clips = test->is_valid ? pvt_oracle_run(&model) : 0;
}

static bool is_refused(const trial *test, const pvt_call *sent) {
    return !test->is_valid || (test->has_large_index && sent->view[PVT_DST].space < PV_DEVICE &&
                               sent->view[PVT_SRC].space < PV_DEVICE);
}

static void run_everywhere(trial *test) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    const pvt_call *call = &test->call;
    for (int i = 0; i < count && (i == 0 || test->is_valid); i++) {
        pvt_use_backend(&backends[i]);
        memcpy(arena, before, ARENA_BYTES);
        open_only_the_spans(call, arena);
        const pvt_call sent = sent_to(&backends[i], call);
        const pv_status status = pvt_call_run(&sent);
        require(pv_stream_sync(NULL) == PV_OK, call, "the GPU failed");
        ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
        if (i == 0) {
            judge(test, status);
        }
        require((status != PV_OK) == is_refused(test, &sent), call,
                status == PV_OK ? "an index that is too large was taken"
                                : "a valid call was refused");
        if (status == PV_OK) {
            excuse(call, test);
        }
        require(memcmp(arena, status == PV_OK ? test->wanted : before, ARENA_BYTES) == 0, call,
                status == PV_OK ? "the result is wrong" : "a refused call wrote");
    }
}

/* ---- Plans and batches ---- */

/* How the trials run together. */
typedef struct group {
    way way;
    int count;
    unsigned moved_roles;
    int shift_bytes; /* of the addresses that a plan is created with */
    int spoiled;     /* the word of the bindings or of the last job that is set wrongly, or -1 */
    pvt_call call[MAX_JOBS]; /* each in its own arena, and labelled for the back end */
} group;

static uint8_t *arena_number(int number) {
    return arena + (int64_t)number * ARENA_BYTES;
}

/* Returns whether the plan was accepted; its addresses may be refused where the real ones are not.
 */
static bool create_elsewhere(pv_plan **plan, const group *run) {
    pvt_call call = run->call[0];
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(&call, role) && (run->moved_roles >> role & 1)) {
            call.view[role].data = arena_number(1) + (int64_t)role * PART_BYTES +
                                   (role == PVT_CLIPPED ? 0 : run->shift_bytes);
        }
    }
    call.opt.seed ^= run->way == PLAN && call.op != PV_OP_COPY;
    pv_options opt;
    const pv_job job = pvt_call_job(&call, &opt);
    const pv_status status = call.op == PV_OP_QUANTIZE_AUTO
                                 ? pv_plan_create_many(plan, &job, 1)
                                 : pv_plan_create(plan, job.op, job.dst, job.src, job.opt);
    require((status == PV_OK) == (*plan != NULL), &call, "the plan does not match the status");
    pv_explanation out = {0};
    require(!*plan || (pv_plan_explain(&out, *plan) == PV_OK && out.kernel && out.reason), &call,
            "the plan has no explanation");
    return status == PV_OK;
}

static pv_status run_bound(const pv_plan *plan, const group *run) {
    const pvt_call *call = &run->call[0];
    pv_bindings bindings = pvt_call_bindings(call, run->moved_roles);
    bindings.seed = call->op == PV_OP_COPY ? NULL : &call->opt.seed;
    if (run->spoiled == 0 && !pvt_has(call, PVT_OFFSET)) {
        bindings.offset = arena;
    } else if (run->spoiled >= 0) {
        bindings.reserved[run->spoiled] = 1;
    }
    return pv_plan_run_with(plan, &bindings, NULL);
}

static pv_status run_pairs(const pv_plan *plan, const group *run) {
    void *dst[MAX_JOBS];
    const void *src[MAX_JOBS];
    for (int i = 0; i < run->count; i++) {
        dst[i] = run->call[i].view[PVT_DST].data;
        src[i] = run->spoiled >= 0 && i == run->count - 1 ? NULL : run->call[i].view[PVT_SRC].data;
    }
    return pv_plan_run_many(plan, dst, src, run->count, NULL);
}

static pv_status run_batch(pv_plan **plan, const group *run) {
    pv_options opt[MAX_JOBS];
    pv_job jobs[MAX_JOBS];
    for (int i = 0; i < run->count; i++) {
        jobs[i] = pvt_call_job(&run->call[i], &opt[i]);
        if (run->spoiled >= 0 && i == run->count - 1) {
            jobs[i].reserved[run->spoiled] = 1;
        }
    }
    if (run->way == BATCH) {
        return pv_run_many(jobs, run->count, NULL);
    }
    const pv_status status = pv_plan_create_many(plan, jobs, run->count);
    return status == PV_OK ? pv_plan_run(*plan, NULL, NULL, NULL) : status;
}

/* The first job that must be refused, or -1. Every job is checked before any index is read. */
static int first_bad_job(const group *run) {
    int first_large = -1;
    for (int i = 0; i < run->count; i++) {
        if (!trials[i].is_valid) {
            return i;
        }
        first_large = first_large < 0 && is_refused(&trials[i], &run->call[i]) ? i : first_large;
    }
    return run->spoiled >= 0 ? run->count - 1 : first_large;
}

static void check_group(const group *run, pv_status status) {
    const int bad = first_bad_job(run);
    const pvt_call *call = &run->call[bad < 0 ? 0 : bad];
    require((status == PV_OK) == (bad < 0), call, "a plan or batch and the plain call disagree");
    /* A prepared list of one job is an ordinary plan, which names no job when it runs. */
    const bool is_one_plan =
        run->way == PREPARED && run->count == 1 && trials[0].is_valid && run->spoiled < 0;
    if (bad >= 0 && run->way >= BATCH && !is_one_plan) {
        char prefix[24];
        const int length = snprintf(prefix, sizeof prefix, "job %d: ", bad);
        require(strncmp(pv_last_error(), prefix, (size_t)length) == 0, call,
                "another job was named");
    }
    for (int i = 0; i < run->count; i++) {
        if (status == PV_OK) {
            excuse(&run->call[i], &trials[i]);
        }
        require(memcmp(arena_number(i), bad < 0 ? trials[i].wanted : before, ARENA_BYTES) == 0,
                &run->call[i],
                bad < 0 ? "a plan or batch gave a wrong result" : "a refused plan or batch wrote");
    }
}

static void run_group_on(const pvt_backend *backend, group *run) {
    pvt_use_backend(backend);
    for (int i = 0; i < run->count; i++) {
        const pvt_call moved = moved_to(arena_number(i), &trials[i].call);
        run->call[i] = sent_to(backend, &moved);
        memcpy(arena_number(i), before, ARENA_BYTES);
    }
    ASAN_POISON_MEMORY_REGION(arena, (size_t)MAX_JOBS * ARENA_BYTES);
    pv_plan *plan = NULL;
    const bool can_run = run->way >= BATCH || create_elsewhere(&plan, run);
    for (int i = 0; i < run->count; i++) {
        open_only_the_spans(&trials[i].call, arena_number(i));
    }
    pv_status status = PV_OK;
    if (run->way >= BATCH) {
        status = run_batch(&plan, run);
    } else if (can_run) {
        status = run->way == PLAN ? run_bound(plan, run) : run_pairs(plan, run);
    }
    require(pv_stream_sync(NULL) == PV_OK, run->call, "the GPU failed");
    pv_plan_destroy(plan);
    ASAN_UNPOISON_MEMORY_REGION(arena, (size_t)MAX_JOBS * ARENA_BYTES);
    if (can_run) {
        check_group(run, status);
    }
}

/* A spoiled label would send a job to another place than the rest of its batch. */
static bool can_be_a_job(const pvt_call *call) {
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (call->view[role].space != PV_HOST || call->view[role].device != 0) {
            return false;
        }
    }
    return pvt_is_job(call);
}

static bool has_only_dst_and_src(const pvt_call *call) {
    for (int role = PVT_LOW; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(call, role)) {
            return false;
        }
    }
    return true;
}

/* The first trial has run already. Pairs repeat it, and a batch takes others from the input. */
static void add_trials(reader *in, group *run, int count) {
    for (int tries = 1; tries < count; tries++) {
        trial *next = &trials[run->count];
        if (run->way == PAIRS && has_only_dst_and_src(&trials[0].call)) {
            *next = trials[0];
            run->count++;
        } else if (run->way >= BATCH) {
            next->call = (pvt_call){0};
            take_call(in, &next->call);
            if (can_be_a_job(&next->call) && is_safe_to_run(&next->call)) {
                run_everywhere(next);
                run->count++;
            }
        }
    }
}

static void run_as_jobs(reader *in, way how) {
    group run = {.way = how, .count = 1};
    run.moved_roles = ~(unsigned)take(in, 1) & (how == PLAN ? ~0U : 1U << PVT_DST | 1U << PVT_SRC);
    run.shift_bytes = (int)take(in, 1);
    run.spoiled = rarely(in) ? (int)(take(in, 1) % 3) : -1;
    add_trials(in, &run, MAX_JOBS - (int)(take(in, 1) % MAX_JOBS));
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    /* The last back end is the fastest, or the GPU. */
    run_group_on(&backends[count - 1], &run);
    run_group_on(&backends[take(in, 1) % (uint64_t)count], &run);
}

/* ---- View operations ---- */

static pv_status reshape_somehow(reader *in, pv_view *out, const pv_view *view) {
    const uint64_t which = take(in, 1) % 10;
    const int32_t axis = (int32_t)take_number(in, PV_MAX_RANK + 1);
    int64_t number[PV_MAX_RANK];
    for (int i = 0; i < PV_MAX_RANK; i++) {
        number[i] = take_number(in, 40);
    }
    switch (which) {
    case 0:
        return pv_view_slice(out, view, axis, number[0], number[1], number[2]);
    case 1:
        return pv_view_index(out, view, axis, number[0]);
    case 2:
        return pv_view_flip(out, view, axis);
    case 3:
        return pv_view_broadcast(out, view, axis, number);
    case 4:
        return pv_view_reshape(out, view, axis, number);
    case 5:
        return pv_view_split(out, view, axis, number[0]);
    case 6:
        return pv_view_merge(out, view, axis);
    case 7:
        return pv_view_reinterpret(out, view, take_type(in, 0));
    case 8:
        return pv_view_as_real(out, view);
    default:
        return pv_view_as_complex(out, view);
    }
}

/* No view operation may reach a byte outside the view that it was given. */
static void check_reshaping(reader *in, const pvt_call *call) {
    const pv_view *view = &call->view[PVT_SRC];
    pv_view out = {0};
    char text[PV_DESCRIPTION_SIZE];
    if (reshape_somehow(in, &out, view) != PV_OK) {
        require(out.dtype == 0, call, "a refused view operation wrote its result");
        return;
    }
    require(strncmp(pv_view_describe(&out, text, sizeof text), "invalid", 7) != 0, call, text);
    int64_t first[2];
    int64_t size[2];
    find_span(view, &first[0], &size[0]);
    find_span(&out, &first[1], &size[1]);
    require(size[1] == 0 || (first[1] >= first[0] && first[1] + size[1] <= first[0] + size[0]),
            call, text);
}

/* ---- The entry point ---- */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    prepare_arena();
    reader in = {data, size, arena};
    pvt_call call = {0};
    const uint64_t manner = take(&in, 1);
    const way how = (way)(manner / 2 % WAY_COUNT);
    pvi_treat_as_large(manner & 1);
    take_call(&in, &call);
    check_reshaping(&in, &call);
    if (call.op <= PV_OP_COPY) {
        const pv_options opt = pvt_call_options(&call);
        pv_explanation plan = {.rank = -1};
        const pv_status status =
            pv_explain(&plan, call.op, &call.view[PVT_DST], &call.view[PVT_SRC], &opt);
        require((status == PV_OK) == (plan.rank >= 0) && plan.rank <= PV_MAX_RANK + 1, &call,
                "the explanation is wrong");
        require(status != PV_OK ||
                    (plan.reason && (plan.kernel[0] == '\0') == (plan.path == PV_PATH_EMPTY)),
                &call, "the explanation names no kernel");
    }
    if (is_safe_to_run(&call)) {
        pvt_random_bytes(&(pvt_rng){take(&in, 1)}, before, sizeof before);
        tame_indices(&call, take(&in, 1));
        trials[0].call = call;
        run_everywhere(&trials[0]);
        if (how != PLAIN && can_be_a_job(&call)) {
            run_as_jobs(&in, how);
        }
    }
    return 0;
}
