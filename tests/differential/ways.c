/* Runs trials as plain calls, through plans or in batches, on each back end. */
#include "differential/ways.h"

#include "base/integers.h"
#include "base/large.h"
#include "differential/instance.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_INSTANCES = 2 * PVT_MAX_TRIALS,
    ARRAYS = 1 << PVT_DST | 1 << PVT_SRC,
    PAIRS_COMPONENTS = 12000 /* more than three pairs hold at most this many between them */
};

const char *const pvt_way_names[PVT_WAY_COUNT] = {"plain", "plan", "pairs", "batch", "prepared"};

/* Everything that runs together. */
typedef struct run {
    pvt_way way;
    int count; /* of the instances that the library converts */
    /* A plan is created on the decoy, which follows those instances and must never change. */
    bool has_decoy;
    unsigned moved_roles; /* those that the plan is created with the decoy's address for */
    bool moves_seed;
    bool as_job; /* the plan comes from pv_plan_create_many() */
    pvt_instance instance[MAX_INSTANCES + 1];
} run;

static run current;

/* What the library is given pointers to. It is overwritten as soon as the library has returned. */
static struct {
    pvt_call call[MAX_INSTANCES];
    pv_options opt[MAX_INSTANCES];
    pv_job job[MAX_INSTANCES];
    void *dst[MAX_INSTANCES];
    const void *src[MAX_INSTANCES];
} given;

static void describe(int index, const pvt_call *call) {
    given.call[index] = *call;
    given.job[index] = pvt_call_job(&given.call[index], &given.opt[index]);
}

static void overwrite_given(int count) {
    memset(given.call, 0xFF, (size_t)count * sizeof given.call[0]);
    memset(given.opt, 0xFF, (size_t)count * sizeof given.opt[0]);
    memset(given.job, 0xFF, sizeof given.job);
    memset((void *)given.dst, 0xFF, sizeof given.dst);
    memset((void *)given.src, 0xFF, sizeof given.src);
}

bool pvt_compiles(void) {
    return pvt_env_number("PV_COMPILE", 0) != 0;
}

/* ---- Drawing the instances ---- */

static pvt_instance *set_instance(int index, const pvt_trial *trial) {
    pvt_instance *instance = &current.instance[index];
    *instance = (pvt_instance){.trial = *trial};
    instance->trial.call.opt.flags |= pvt_compiles() ? PV_SPECIALIZE : 0;
    return instance;
}

/* The same call on other data, perhaps at another alignment or with the opposite overlap. */
static pvt_instance *set_variant(int index, const pvt_trial *trial, int unlike_percent,
                                 pvt_rng *rng) {
    pvt_instance *instance = set_instance(index, trial);
    instance->trial.data_rng.state = pvt_bits(rng);
    if (pvt_chance(rng, unlike_percent / 2) && pvt_is_job(&trial->call)) {
        pvt_invert_overlap(&instance->trial);
    }
    if (pvt_chance(rng, unlike_percent)) {
        pvt_draw_other_alignment(&instance->trial, rng);
    }
    return instance;
}

static void draw_decoy(const pvt_trial *trial, pvt_rng *rng) {
    set_variant(current.count, trial, 60, rng);
    current.has_decoy = true;
    current.as_job = trial->call.op > PV_OP_COPY || pvt_chance(rng, 20);
    const bool moves_others = current.way == PVT_PLAN && pvt_chance(rng, 65);
    current.moved_roles = pvt_chance(rng, 75) ? ~0U : (unsigned)pvt_bits(rng);
    current.moved_roles &= moves_others ? ~0U : ARRAYS;
    current.moves_seed = moves_others && trial->call.op != PV_OP_COPY && pvt_chance(rng, 80);
}

/* Pairs share the operands other than dst and src, so no pair may write those. */
static bool can_share_operands(const pvt_trial *trial) {
    const pvt_call *call = &trial->call;
    for (int role = PVT_LOW; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(call, role) && trial->region_of[role] == trial->region_of[PVT_DST]) {
            return false;
        }
    }
    return !pvt_computes_scales(call) &&
           !(pvt_has(call, PVT_LOW) && pvt_packed_side(call) == PVT_DST);
}

static void draw_more_pairs(const pvt_trial *trial, pvt_rng *rng) {
    const int64_t components = pvi_max(pvt_component_count(&trial->call.view[PVT_DST]), 1);
    const int64_t most = pvi_min(pvi_max(PAIRS_COMPONENTS / components, 3), MAX_INSTANCES);
    const int64_t count = can_share_operands(trial) ? pvt_size_between(rng, 2, most) : 1;
    const int unlike_percent = pvt_chance(rng, 40) ? 0 : 40;
    while (current.count < count) {
        set_variant(current.count++, trial, unlike_percent, rng);
    }
}

/* One index that is too large has the CPU refuse a whole batch, so most batches have none. */
static void choose_large_indices(pvt_rng *rng) {
    if (!pvt_chance(rng, current.way >= PVT_BATCH ? 15 : 35)) {
        return;
    }
    const int64_t chosen = pvt_between(rng, 0, current.way == PVT_PAIRS ? 0 : current.count - 1);
    for (int i = 0; i < current.count + current.has_decoy; i++) {
        pvt_trial *trial = &current.instance[i].trial;
        trial->with_large_indices =
            pvt_is_job(&trial->call) && (i == chosen || pvt_chance(rng, 30));
    }
}

static void draw_instances(const pvt_trial *trials, int count, pvt_rng *rng) {
    for (int i = 0; i < count; i++) {
        set_instance(current.count++, &trials[i]);
        if (current.way >= PVT_BATCH && pvt_chance(rng, 12)) {
            set_variant(current.count++, &trials[pvt_chance(rng, 50) ? i : 0], 50, rng);
        }
    }
    if (current.way == PVT_PAIRS) {
        draw_more_pairs(trials, rng);
    }
    if (current.way == PVT_PLAN || current.way == PVT_PAIRS) {
        draw_decoy(trials, rng);
    }
    choose_large_indices(rng);
    for (int i = 0; i < current.count + current.has_decoy; i++) {
        pvt_instance *instance = &current.instance[i];
        pvt_instance_draw(instance);
        (void)snprintf(instance->part, sizeof instance->part, "%s%s, %s %d of %d",
                       pvt_way_names[current.way], trials->as_large ? ", treated as large" : "",
                       i < current.count ? "call" : "the decoy for call", i % current.count,
                       current.count);
        if (i < current.count) {
            instance->lender = current.way == PVT_PAIRS && i > 0 ? &current.instance[0] : NULL;
            const pvt_call call = pvt_instance_call(instance, PVT_WANTED);
            current.instance[instance->lender ? 0 : i].doubtful_clips += pvt_oracle_run(&call);
        }
    }
}

/* ---- The ways ---- */

static pvt_call real_call(int index) {
    return pvt_instance_call(&current.instance[index], PVT_MEMORY);
}

static pv_status create_on_decoy(pv_plan **plan) {
    const pvt_call decoy = real_call(current.count);
    pvt_call call = real_call(0);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (current.moved_roles >> role & 1) {
            call.view[role] = decoy.view[role];
        }
    }
    if (current.moves_seed) {
        call.opt.seed = ~call.opt.seed;
        call.opt.first_index += 12345;
    }
    describe(0, &call);
    const pv_job *job = given.job;
    const pv_status status = current.as_job
                                 ? pv_plan_create_many(plan, job, 1)
                                 : pv_plan_create(plan, job->op, job->dst, job->src, job->opt);
    overwrite_given(1);
    return status;
}

static pv_status run_moved(const pv_plan *plan) {
    const pvt_call call = real_call(0);
    pv_bindings bindings = pvt_call_bindings(&call, current.moved_roles);
    if (current.moves_seed) {
        bindings.seed = &call.opt.seed;
        bindings.first_index = &call.opt.first_index;
    } else if ((current.moved_roles & ~(unsigned)ARRAYS) == 0) {
        return pv_plan_run(plan, bindings.dst, bindings.src, NULL);
    }
    return pv_plan_run_with(plan, &bindings, NULL);
}

static pv_status run_pairs(const pv_plan *plan) {
    for (int i = 0; i < current.count; i++) {
        const pvt_call call = real_call(i);
        given.dst[i] = call.view[PVT_DST].data;
        given.src[i] = call.view[PVT_SRC].data;
    }
    const pv_status status = pv_plan_run_many(plan, given.dst, given.src, current.count, NULL);
    overwrite_given(0);
    return status;
}

/* An empty job that has nothing to write suits either place, and goes by its index. */
static bool runs_on_gpu(int index) {
    const pvt_call call = real_call(index);
    const pv_view *views = call.view;
    const pv_view shape = call.opt.flags & PV_PAD ? views[PVT_DST] : pvt_converted_shape(&call);
    if (pv_view_count(&shape) == 0 && !pvt_computes_scales(&call)) {
        return index % 2 == 1;
    }
    return views[PVT_DST].space >= PV_DEVICE || views[PVT_SRC].space >= PV_DEVICE;
}

/* Whether the work on the CPU must be refused, all of it, for an index that is too large. */
static bool cpu_refuses(void) {
    for (int i = 0; i < current.count; i++) {
        const pvt_call call = pvt_instance_call(&current.instance[i], PVT_BEFORE);
        if (pvt_has_large_index(&call) && !runs_on_gpu(i)) {
            return true;
        }
    }
    return false;
}

/* The jobs of a batch run in one place, so the instances make one batch for each place. */
static int describe_batch(bool on_gpu) {
    int count = 0;
    for (int i = 0; i < current.count; i++) {
        const pvt_call call = real_call(i);
        if (pvt_is_job(&call) && runs_on_gpu(i) == on_gpu) {
            describe(count++, &call);
        }
    }
    return count;
}

/* Runs the batch at once, or prepares it if `plan` is given. */
static pv_status submit_batch(bool on_gpu, pv_plan **plan) {
    const int count = describe_batch(on_gpu);
    const pv_status status =
        plan ? pv_plan_create_many(plan, given.job, count) : pv_run_many(given.job, count, NULL);
    overwrite_given(count);
    return status;
}

static pv_status create_plans(pv_plan *plans[2]) {
    if (current.way == PVT_PREPARED) {
        const pv_status status = submit_batch(false, &plans[0]);
        return status == PV_OK ? submit_batch(true, &plans[1]) : status;
    }
    return current.has_decoy ? create_on_decoy(&plans[0]) : PV_OK;
}

/* Runs the instances of one place. */
static pv_status convert_in(bool on_gpu, pv_plan *const plans[2]) {
    if (current.way < PVT_BATCH && runs_on_gpu(0) != on_gpu) {
        return PV_OK;
    }
    if (current.has_decoy) {
        return current.way == PVT_PLAN ? run_moved(plans[0]) : run_pairs(plans[0]);
    }
    pv_status status = PV_OK;
    if (current.way != PVT_PLAIN) {
        status = current.way == PVT_BATCH ? submit_batch(on_gpu, NULL)
                                          : pv_plan_run(plans[on_gpu], NULL, NULL, NULL);
    }
    for (int i = 0; i < current.count && status == PV_OK; i++) {
        const pvt_call call = real_call(i);
        const bool is_plain = current.way == PVT_PLAIN || !pvt_is_job(&call);
        status = is_plain && runs_on_gpu(i) == on_gpu ? pvt_call_run(&call) : PV_OK;
    }
    return status;
}

/* ---- Running and checking ---- */

static void report_all(const char *what) {
    for (int i = 0; i < current.count + current.has_decoy; i++) {
        pvt_instance_report(&current.instance[i], what);
    }
}

void pvt_report_crash(void) {
    report_all("it did not finish");
    current.count = 0;
    current.has_decoy = false;
}

static bool succeeded(pv_status status) {
    if (status != PV_OK) {
        report_all(pv_last_error());
    }
    return status == PV_OK;
}

static bool was_refused(pv_status status) {
    if (status != PV_ERR_RANGE) {
        report_all(status == PV_OK ? "an index that is too large was not refused"
                                   : pv_last_error());
    }
    return status == PV_ERR_RANGE;
}

static bool run_and_check(pv_plan *const plans[2]) {
    const int total = current.count + current.has_decoy;
    for (int i = 0; i < total; i++) {
        pvt_instance_reset(&current.instance[i]);
    }
    pvt_push();
    const bool refuses = cpu_refuses();
    const bool ran = (refuses ? was_refused : succeeded)(convert_in(false, plans)) &&
                     succeeded(convert_in(true, plans));
    pvt_pull();
    int wrong = 0;
    for (int i = 0; i < total && ran && wrong < 3; i++) {
        wrong += !pvt_instance_check(&current.instance[i], refuses && !runs_on_gpu(i));
    }
    return ran && wrong == 0;
}

/* A failure to compile changes no result, so a plan of the first call is asked about it. */
static bool compiling_works(void) {
    const pvt_call call = real_call(0);
    if (!pvt_compiles() || current.way >= PVT_BATCH || !pvt_is_job(&call)) {
        return true;
    }
    pv_options opt;
    const pv_job job = pvt_call_job(&call, &opt);
    pv_plan *plan = NULL;
    pv_explanation found;
    bool works =
        succeeded(pv_plan_create_many(&plan, &job, 1)) && succeeded(pv_plan_explain(&found, plan));
    if (works && (strstr(found.reason, "NVRTC") || strstr(found.reason, "compiled kernel"))) {
        report_all(found.reason);
        works = false;
    }
    pv_plan_destroy(plan);
    return works;
}

static bool run_on_backends(void) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    bool passed = true;
    for (int i = 0; i < count; i++) {
        const bool on_gpu = backends[i].space != PV_HOST;
        pvt_use_backend(&backends[i]);
        if (i == 0 || on_gpu) {
            pvt_release_buffers();
            for (int k = 0; k < current.count + current.has_decoy; k++) {
                pvt_instance_make_buffers(&current.instance[k], on_gpu);
            }
        }
        pv_plan *plans[2] = {NULL, NULL};
        passed &= succeeded(create_plans(plans)) && run_and_check(plans) &&
                  (current.way != PVT_PREPARED || run_and_check(plans)) && compiling_works();
        pv_plan_destroy(plans[0]);
        pv_plan_destroy(plans[1]);
    }
    pvt_release_buffers();
    return passed;
}

bool pvt_run_trials(const pvt_trial *trials, int count, pvt_way way, pvt_rng *rng) {
    current.way = way >= PVT_BATCH || pvt_is_job(&trials->call) ? way : PVT_PLAIN;
    draw_instances(trials, count, rng);
    pvi_treat_as_large(trials->as_large);
    const bool passed = run_on_backends();
    for (int i = 0; i < current.count + current.has_decoy; i++) {
        pvt_instance_free(&current.instance[i]);
    }
    current.count = 0;
    current.has_decoy = false;
    return passed;
}
