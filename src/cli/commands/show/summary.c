/* The statistics that `pitchview show` prints: pv_measure() gives those of each tile, and they are
 * joined here. */
#include "cli/commands/measuring.h"
#include "cli/commands/show/show.h"

#include <math.h>

/* An exact extreme of any type. */
typedef union wide_value {
    int64_t i64;
    uint64_t u64;
    double f64;
} wide_value;

static pv_dtype wide_type(pv_dtype dtype) {
    if (!pv_dtype_is_integer(dtype)) {
        return PV_F64;
    }
    return pv_dtype_kind(dtype) == PV_KIND_UINT ? PV_U64 : PV_I64;
}

static long double value_of(wide_value value, pv_dtype dtype) {
    if (dtype == PV_F64) {
        return value.f64;
    }
    return dtype == PV_U64 ? (long double)value.u64 : (long double)value.i64;
}

static outcome measure(summary *found, const pv_view *values, const pv_options *options) {
    const pv_dtype wide = wide_type(values->dtype);
    wide_value low;
    wide_value high;
    double mean;
    double deviation;
    int64_t count;
    const pv_stats stats = {.min = &(pv_view){.data = &low, .dtype = wide},
                            .max = &(pv_view){.data = &high, .dtype = wide},
                            .mean = &(pv_view){.data = &mean, .dtype = PV_F64},
                            .std = &(pv_view){.data = &deviation, .dtype = PV_F64},
                            .count = &(pv_view){.data = &count, .dtype = PV_I64}};
    TRY(check_data(pv_measure(&stats, values, options, NULL), NULL));
    *found = (summary){count, value_of(low, wide), value_of(high, wide), mean,
                       (long double)deviation * deviation * count};
    return DONE;
}

/* The formula of Chan, Golub and LeVeque, which subtracts no two large sums. */
static void join(summary *all, const summary *part) {
    if (part->count == 0 || all->count == 0) {
        *all = part->count == 0 ? *all : *part;
        return;
    }
    const long double shift = part->mean - all->mean;
    const long double share = (long double)part->count / (all->count + part->count);
    all->squares += part->squares + shift * shift * all->count * share;
    all->mean += shift * share;
    all->low = fminl(all->low, part->low);
    all->high = fmaxl(all->high, part->high);
    all->count += part->count;
}

outcome summary_add(show_state *show, const pv_view *elements) {
    for (int component = 0; component < component_count(elements->dtype); component++) {
        pv_view values = component_view(elements, component);
        summary part;
        TRY(measure(&part, &values, &show->options));
        show->absent_count += pv_view_count(&values) - part.count;
        if (part.count > 0 && (isinf(part.low) || isinf(part.high))) {
            show->inf_count += part.count;
            TRY(drop_infinities(&values, &show->scratch, show->req));
            TRY(measure(&part, &values, &show->options));
            show->inf_count -= part.count;
        }
        join(&show->found[component], &part);
    }
    return DONE;
}
