/* Compares samples of a job's output, scales and counter with what the model expects. */
#include "harness/check.h"

#include "harness/machine.h"
#include "harness/model.h"
#include "harness/numbers.h"
#include "harness/random.h"
#include "harness/reader.h"
#include "harness/sectors.h"

#include <inttypes.h>
#include <math.h>

enum {
    RUN_COUNT = 48,
    BRIEF_RUN_COUNT = 4,
    RUN_LENGTH = 300,
    /* A computed scale takes a scan of its whole block, so only some runs check one. */
    RUNS_PER_SCALE_CHECK = 4
};

typedef struct checker {
    const job_spec *spec;
    int run_count;
    int rank;
    int axes[MAX_AXES];       /* the destination's, fastest first */
    int64_t extent[MAX_AXES]; /* the destination's too, and its count of elements */
    int64_t count;
    const shuffled_index *index;
    reader src;
    reader dst;
    reader low;
    reader table;
    reader param[PARAM_COUNT];
    int64_t components;
    int64_t clipped;
} checker;

/* Elements are numbered in the destination's order, so that a run is close together in memory. */
static void index_at(const checker *check, int64_t position, int64_t *index) {
    for (int place = 0; place < check->rank; place++) {
        const int axis = check->axes[place];
        index[axis] = position % check->extent[axis];
        position /= check->extent[axis];
    }
}

/* Finds the source's element for one of the destination's. Returns false in the padding. */
static bool find_origin(const checker *check, const int64_t *index, int64_t *origin) {
    bool is_inside = true;
    for (int axis = 0; axis < MAX_AXES; axis++) {
        origin[axis] =
            axis == check->spec->index.axis ? index_origin(check->index, index[axis]) : index[axis];
        is_inside &= axis >= check->rank || index[axis] < check->spec->extent[axis];
    }
    return is_inside;
}

static double read_side(checker *check, bool is_dst, const int64_t *index, int part) {
    const job_spec *spec = check->spec;
    uint64_t code = read_code(is_dst ? &check->dst : &check->src, index, part);
    if (is_dst == spec_packs(spec) && spec->low.dtype) {
        code = code << pv_dtype_bits(spec->low.dtype) | read_code(&check->low, index, part);
    }
    if (is_dst == spec_packs(spec) && spec->levels) {
        return spec->levels[code];
    }
    const double value = value_of_code(is_dst ? model_dst_type(spec) : model_src_type(spec), code);
    if (is_dst || !pv_dtype_is_integer(spec->src.dtype)) {
        return value;
    }
    if ((spec->flags & PV_MISSING) && value == (double)spec->missing) {
        return NAN;
    }
    return spec->table ? read_value(&check->table, (const int64_t[]){(int64_t)code}, 0) : value;
}

static void read_params(checker *check, const int64_t *index, double *values) {
    for (int role = 0; role < PARAM_COUNT; role++) {
        const param_spec *param = &check->spec->param[role];
        int64_t entry[MAX_AXES] = {0};
        for (int axis = 0; axis < check->rank; axis++) {
            entry[axis] = param->block[axis] ? index[axis] / param->block[axis] : 0;
        }
        values[role] = param->dtype ? read_value(&check->param[role], entry, 0) : param->value;
    }
}

static bool same_number(double a, double b) {
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

static bool report_wrong(const char *what, const int64_t *index, double got, double expected) {
    return failure("%s at [%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "] is %.10g, not %.10g",
                   what, index[0], index[1], index[2], index[3], got, expected);
}

static bool check_sum(checker *check, const int64_t *index, const int64_t *origin) {
    const uint64_t want = model_sum(check->spec, read_code(&check->src, origin, 0));
    const uint64_t got = read_code(&check->dst, index, 0);
    return !check->dst.failed && (got == want || report_wrong("the exact sum's error", index,
                                                              (double)(int64_t)(got - want), 0));
}

static bool check_element(checker *check, const int64_t *index) {
    const job_spec *spec = check->spec;
    int64_t origin[MAX_AXES];
    const bool is_inside = find_origin(check, index, origin);
    if (is_inside && model_adds_integers(spec)) {
        return check_sum(check, index, origin);
    }
    double param[PARAM_COUNT] = {0};
    if (is_inside) {
        read_params(check, spec_packs(spec) ? index : origin, param);
    }
    for (int part = 0; part < (pv_dtype_is_complex(spec->dst.dtype) ? 2 : 1); part++) {
        const double x = spec->src.dtype && is_inside ? read_side(check, false, origin, part) : 0;
        const expectation want =
            is_inside ? model_element(spec, x, part, param) : model_padding(spec, part);
        const double got = read_side(check, true, index, part);
        if (check->dst.failed) {
            return false;
        }
        if (!same_number(got, want.below) && !same_number(got, want.above)) {
            return report_wrong(part ? "the imaginary part" : "the output", index, got, want.below);
        }
        check->components++;
        check->clipped += want.clipped;
    }
    return true;
}

/* The scan stops once it has met the pattern's own limits, which nothing can pass. */
static value_range range_of_block(checker *check, const param_spec *param, const int64_t *member) {
    const pattern *content = check->src.array->memory.content;
    int64_t first[MAX_AXES] = {0};
    int64_t length[MAX_AXES] = {1, 1, 1, 1};
    int64_t count = 1;
    for (int axis = 0; axis < check->rank; axis++) {
        const int64_t extent = check->spec->extent[axis];
        const int64_t block = param->block[axis] ? param->block[axis] : extent;
        first[axis] = member[axis] / block * block;
        length[axis] = min_i64(block, extent - first[axis]);
        count *= length[axis];
    }
    value_range range = {0, 0};
    for (int64_t i = 0; i < count && (range.low > content->lowest || range.high < content->highest);
         i++) {
        int64_t index[MAX_AXES] = {0};
        int64_t rest = i;
        for (int axis = MAX_AXES - 1; axis >= 0; axis--) {
            index[axis] = first[axis] + rest % length[axis];
            rest /= length[axis];
        }
        const double value = read_value(&check->src, index, 0);
        range = (value_range){fmin(range.low, value), fmax(range.high, value)};
    }
    return range;
}

static bool is_per_tensor(const param_spec *param) {
    return !(param->block[0] || param->block[1] || param->block[2] || param->block[3]);
}

static bool check_computed_params(checker *check, int64_t position) {
    int64_t index[MAX_AXES] = {0};
    int64_t origin[MAX_AXES];
    double stored[PARAM_COUNT];
    index_at(check, position, index);
    if (!find_origin(check, index, origin)) {
        return true;
    }
    read_params(check, index, stored);
    for (int role = 0; role < PARAM_COUNT; role++) {
        const param_spec *param = &check->spec->param[role];
        if (!param->dtype || (is_per_tensor(param) && position != 0)) {
            continue;
        }
        const double want =
            model_param(check->spec, role, range_of_block(check, param, origin), stored);
        if (stored[role] != want) {
            return report_wrong(role == ZERO_POINT ? "the zero point" : "the scale", index,
                                stored[role], want);
        }
    }
    return true;
}

static int64_t start_of_run(const checker *check, int run, uint64_t *state) {
    const int64_t count = check->count;
    if (count <= (int64_t)check->run_count * RUN_LENGTH) {
        return (int64_t)run * RUN_LENGTH;
    }
    if (run < 2) {
        return run == 0 ? 0 : count - RUN_LENGTH;
    }
    const int64_t start = random_below(state, count - RUN_LENGTH);
    const int64_t row_start = start - start % check->extent[check->axes[0]];
    return run % 2 ? start : max_i64(row_start - RUN_LENGTH / 2, 0);
}

static bool check_runs(checker *check) {
    const int64_t count = check->count;
    const bool computes = check->spec->op == PV_OP_QUANTIZE_AUTO;
    uint64_t state = (uint64_t)count;
    bool ok = true;
    for (int run = 0; ok && run < check->run_count; run++) {
        const int64_t start = start_of_run(check, run, &state);
        if (computes && run % RUNS_PER_SCALE_CHECK == 0 && start < count) {
            ok = check_computed_params(check, start);
        }
        for (int64_t at = start; ok && at < min_i64(start + RUN_LENGTH, count); at++) {
            int64_t index[MAX_AXES] = {0};
            index_at(check, at, index);
            ok = check_element(check, index);
        }
    }
    return ok && (!computes || check_computed_params(check, count - 1));
}

/* The counter covers every element of every call, so it is held to the rate in the sample. */
static bool check_counter(const checker *check, const job *work) {
    reader counter = {.array = &work->clipped};
    const int64_t no_index[MAX_AXES] = {0};
    const int parts = pv_dtype_is_complex(check->spec->dst.dtype) ? 2 : 1;
    const double share = (double)check->components / (double)(check->count * parts * work->calls);
    const double expected = read_value(&counter, no_index, 0) * share;
    return fabs(expected - (double)check->clipped) <= 5 * sqrt(expected) ||
           failure("the clipped counter implies %.0f in the sample, which has %" PRId64, expected,
                   check->clipped);
}

static bool check_with_runs(const job *work, int run_count) {
    checker check = {.spec = work->spec,
                     .run_count = run_count,
                     .rank = spec_rank(work->spec),
                     .src.array = &work->src,
                     .dst.array = &work->dst,
                     .low.array = &work->low,
                     .table.array = &work->table,
                     .index = &work->index};
    check.count = spec_extents(work->spec, &work->spec->dst, check.extent);
    for (int role = 0; role < PARAM_COUNT; role++) {
        check.param[role].array = &work->param[role];
    }
    int64_t step_bits[MAX_AXES] = {0};
    spec_steps(work->spec, &work->spec->dst, step_bits);
    sort_axes_by_step(check.rank, step_bits, check.axes);
    return machine_sync() && check_runs(&check) &&
           (!work->spec->counts_clipped || check_counter(&check, work));
}

bool check_job(const job *work) {
    return check_with_runs(work, RUN_COUNT);
}

bool check_job_briefly(const job *work) {
    return check_with_runs(work, BRIEF_RUN_COUNT);
}
