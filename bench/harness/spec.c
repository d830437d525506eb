/* Works out the steps and sizes of a job from its description, and resizes it. */
#include "harness/spec.h"

#include "harness/sectors.h"

#include <math.h>

int spec_rank(const job_spec *spec) {
    int rank = 0;
    while (rank < MAX_AXES && spec->extent[rank] != 0) {
        rank++;
    }
    return rank;
}

int64_t spec_count(const job_spec *spec) {
    int64_t count = 1;
    for (int axis = 0; axis < spec_rank(spec); axis++) {
        count *= spec->extent[axis];
    }
    return count;
}

bool spec_packs(const job_spec *spec) {
    return spec->op == PV_OP_PACK || spec->op == PV_OP_QUANTIZE || spec->op == PV_OP_QUANTIZE_AUTO;
}

int64_t spec_extents(const job_spec *spec, const array_spec *array, int64_t extent[MAX_AXES]) {
    int64_t count = 1;
    for (int axis = 0; axis < spec_rank(spec); axis++) {
        extent[axis] = spec->extent[axis] + array->extra_extent[axis];
        count *= extent[axis];
    }
    return count;
}

void spec_steps(const job_spec *spec, const array_spec *array, int64_t step_bits[MAX_AXES]) {
    const int rank = spec_rank(spec);
    int64_t dense_bits = pv_dtype_bits(array->dtype);
    for (int place = rank - 1; place >= 0; place--) {
        const int axis = array->order[0] ? array->order[place] - '0' : place;
        step_bits[axis] = array->step_bits[axis] ? array->step_bits[axis] : dense_bits;
        dense_bits = step_bits[axis] * (spec->extent[axis] + array->extra_extent[axis]);
        dense_bits += place == rank - 1 ? BYTES(array->pad_bytes) : 0;
    }
}

int64_t spec_buffer_bytes(const job_spec *spec, const array_spec *array) {
    int64_t step_bits[MAX_AXES] = {0};
    spec_steps(spec, array, step_bits);
    int64_t end_bits = array->start_bits + pv_dtype_bits(array->dtype);
    for (int axis = 0; axis < spec_rank(spec); axis++) {
        end_bits +=
            max_i64(step_bits[axis], 0) * (spec->extent[axis] + array->extra_extent[axis] - 1);
    }
    return array->dtype ? divide_up(end_bits, 8) : 0;
}

int64_t spec_param_extents(const job_spec *spec, const param_spec *param,
                           int64_t extent[MAX_AXES]) {
    int64_t count = 1;
    for (int axis = 0; axis < spec_rank(spec); axis++) {
        extent[axis] = param->block[axis] ? divide_up(spec->extent[axis], param->block[axis]) : 1;
        count *= extent[axis];
    }
    return count;
}

int64_t spec_array_bytes(const job_spec *spec, const array_spec *array) {
    int64_t extent[MAX_AXES];
    return divide_up(spec_extents(spec, array, extent) * pv_dtype_bits(array->dtype), 8);
}

int64_t spec_index_bytes(const job_spec *spec) {
    return spec->extent[spec->index.axis] * pv_dtype_bits(spec->index.dtype) / 8;
}

static sector_count sectors_of(const job_spec *spec, const array_spec *array) {
    int64_t step_bits[MAX_AXES] = {0};
    spec_steps(spec, array, step_bits);
    return count_sectors(spec_rank(spec), spec->extent, step_bits, array->start_bits,
                         pv_dtype_bits(array->dtype));
}

static int64_t credited_bytes(const job_spec *spec, const array_spec *array) {
    return spec->counts_sectors && array->dtype ? SECTOR_BYTES * sectors_of(spec, array).touched
                                                : spec_array_bytes(spec, array);
}

int64_t spec_partial_sector_bytes(const job_spec *spec) {
    if (!spec->counts_sectors || !spec->dst.dtype) {
        return 0;
    }
    const sector_count sectors = sectors_of(spec, &spec->dst);
    return SECTOR_BYTES * (sectors.touched - sectors.filled);
}

int64_t spec_moved_bytes(const job_spec *spec) {
    int64_t bytes = credited_bytes(spec, &spec->src) + credited_bytes(spec, &spec->dst) +
                    spec_array_bytes(spec, &spec->low) + spec_index_bytes(spec);
    for (int role = 0; role < PARAM_COUNT; role++) {
        int64_t extent[MAX_AXES];
        const param_spec *param = &spec->param[role];
        bytes += spec_param_extents(spec, param, extent) * pv_dtype_bits(param->dtype) / 8;
    }
    return bytes;
}

/* A long extent keeps its remainder by 64, so that an aligned or an odd shape stays one. */
static int64_t scaled_extent(int64_t extent, double factor) {
    const int64_t scaled = max_i64(llround((double)extent * factor), 2);
    return scaled < 1024 ? scaled : (scaled + 32) / 64 * 64 + extent % 64;
}

void spec_resize(job_spec *spec, double bytes) {
    const double factor = bytes / (double)spec_moved_bytes(spec);
    if (spec->square) {
        spec->extent[0] = spec->extent[1] = scaled_extent(spec->extent[0], sqrt(factor));
        return;
    }
    spec->extent[0] = scaled_extent(spec->extent[0], factor);
    const double left = bytes / (double)spec_moved_bytes(spec);
    if (left < 0.5 && spec_rank(spec) > 2) {
        spec->extent[1] = scaled_extent(spec->extent[1], left);
        spec->dst.extra_extent[1] = (int64_t)ceil((double)spec->dst.extra_extent[1] * left);
    }
}
