/* Shuffles a job's index on the host, and copies it to the processor under test. */
#include "harness/index.h"

#include "harness/machine.h"
#include "harness/random.h"

/* Sattolo's shuffle leaves no position in its place, so even two rows show an index that is
 * ignored. */
static void shuffle(int32_t *origin, int64_t count, uint64_t state) {
    for (int32_t i = 0; i < count; i++) {
        const int64_t place = random_below(&state, i);
        origin[i] = origin[place];
        origin[place] = i;
    }
}

static void write_entries(void *entries, const int32_t *origin, int64_t count, index_spec index) {
    for (int32_t to = 0; to < count; to++) {
        const int32_t step = index.puts ? origin[to] : to;
        const int32_t entry = index.puts ? to : origin[to];
        if (index.dtype == PV_I64) {
            ((int64_t *)entries)[step] = entry;
        } else {
            ((int32_t *)entries)[step] = entry;
        }
    }
}

bool index_prepare(shuffled_index *out, pv_options *opt, const job_spec *spec,
                   const settings *options) {
    *out = (shuffled_index){.origin = NULL};
    if (!spec->index.dtype) {
        return true;
    }
    const pv_space space = options->on_gpu ? PV_DEVICE : PV_HOST;
    const int64_t count = spec->extent[spec->index.axis];
    const int64_t bytes = spec_index_bytes(spec);
    if (count > INT32_MAX) {
        return failure("an index has at most 2^31 - 1 entries here; lower --size");
    }
    region draft;
    region entries;
    if (!arena_output(&draft, ARENA_INDEX_DRAFT, PV_HOST, bytes + 4 * count, 0) ||
        !arena_output(&entries, ARENA_INDEX, space, bytes, 0)) {
        return false;
    }
    int32_t *origin = (int32_t *)(draft.bytes + bytes);
    shuffle(origin, count, (uint64_t)options->seed);
    write_entries(draft.bytes, origin, count, spec->index);
    out->origin = origin;
    *(spec->index.puts ? &opt->dst_index : &opt->src_index) = &out->view;
    opt->index_axis = spec->index.axis;
    return machine_copy(space, entries.bytes, draft.bytes, bytes) &&
           succeeded(pv_view_dense(&out->view, entries.bytes, spec->index.dtype, space, 1, &count));
}
