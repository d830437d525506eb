/* Random places for the operands of a call. */
#include "differential/trial.h"

#include "base/integers.h"

#include <string.h>

typedef struct layout {
    pvt_tidiness tidiness;
    int order[PV_MAX_RANK]; /* the axes, fastest first */
    int64_t step[PV_MAX_RANK];
    unsigned byte_axes; /* a bit for each axis whose positions may not share a byte */
    int64_t lead_bits;
} layout;

static layout plain_layout(int rank, pvt_tidiness tidiness) {
    layout plain = {.tidiness = tidiness};
    for (int place = 0; place < rank; place++) {
        plain.order[place] = rank - 1 - place;
    }
    return plain;
}

static void swap_places(layout *drawn, int a, int b) {
    const int held = drawn->order[a];
    drawn->order[a] = drawn->order[b];
    drawn->order[b] = held;
}

/* Another axis becomes the fastest; now and then the rest are shuffled too. */
static void permute(layout *drawn, int rank, pvt_rng *rng) {
    if (rank < 2) {
        return;
    }
    const int depth = (int)pvt_between(rng, 1, rank - 1);
    for (int place = 0; place < depth; place++) {
        swap_places(drawn, place, place + 1);
    }
    for (int place = pvt_chance(rng, 30) ? 0 : rank; place < rank; place++) {
        swap_places(drawn, place, (int)pvt_between(rng, place, rank - 1));
    }
}

/* The step over something that spans `span_bits`. */
static int64_t draw_pitch(pvt_rng *rng, pvt_tidiness tidiness, int64_t span_bits) {
    static const int64_t alignments[] = {16, 16, 32, 64, 128};
    if (pvt_chance(rng, 40)) {
        return span_bits;
    }
    if (tidiness == PVT_WILD) {
        return span_bits + pvt_between(rng, 0, 40);
    }
    if (tidiness == PVT_BYTES) {
        return pvi_round_up(span_bits, 8) + 8 * pvt_between(rng, 0, 19);
    }
    if (span_bits < 128) {
        int64_t pitch = 8;
        while (pitch < span_bits) {
            pitch *= 2;
        }
        return pitch;
    }
    return pvi_round_up(span_bits + pvt_between(rng, 0, 1), 8 * PVT_PICK(rng, alignments));
}

/* Sets the steps of places `first` to `end`, around something that spans `span_bits`. Returns the
 * span of the whole. Padding stops where it would make a small array huge. */
static int64_t draw_steps(layout *drawn, const pv_view *view, pvt_rng *rng, int first, int end,
                          int64_t span_bits) {
    int padded_axes = 0;
    for (int place = first; place < end; place++) {
        const int axis = drawn->order[place];
        const bool may_pad = place > first || pvt_chance(rng, drawn->tidiness == PVT_WILD ? 35 : 6);
        int64_t step = span_bits;
        if (may_pad && padded_axes < 3) {
            step = place == first && pvt_chance(rng, 50)
                       ? span_bits * pvt_between(rng, 2, 4)
                       : draw_pitch(rng, drawn->tidiness, span_bits);
        }
        padded_axes += step != span_bits;
        if (drawn->byte_axes >> axis & 1) {
            step = pvi_round_up(step + drawn->lead_bits % 8, 8);
        }
        const int flip_percent = drawn->tidiness == PVT_WILD ? 25 : 5;
        drawn->step[axis] = pvt_chance(rng, flip_percent) ? -step : step;
        span_bits = step * pvi_max(view->extent[axis], 1);
    }
    return span_bits;
}

static int64_t draw_lead_bits(pvt_rng *rng, pvt_tidiness tidiness) {
    if (pvt_chance(rng, tidiness == PVT_ALIGNED ? 70 : 25)) {
        return 0;
    }
    const int64_t unit_bits[] = {[PVT_ALIGNED] = 128, [PVT_BYTES] = 8, [PVT_WILD] = 1};
    return unit_bits[tidiness] * pvt_between(rng, 1, tidiness == PVT_ALIGNED ? 8 : 70);
}

static void place_in(pvt_trial *trial, int role, int region_number, const int64_t *step_bits,
                     int64_t lead_bits) {
    pv_view *view = &trial->call.view[role];
    int64_t start = lead_bits;
    int64_t end = lead_bits + pv_dtype_bits(view->dtype);
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t reach = pvi_max(view->extent[axis] - 1, 0) * step_bits[axis];
        view->pitch[axis] = step_bits[axis] >> 3;
        view->pitch_bits[axis] = (uint8_t)(step_bits[axis] & 7);
        start -= pvi_min(reach, 0);
        end += pvi_abs(reach);
    }
    view->bit_offset = (uint8_t)(start & 7);
    trial->start_byte[role] = start >> 3;
    trial->region_of[role] = region_number;
    pvt_region *region = &trial->region[region_number];
    region->used = true;
    region->size_bytes = pvi_max(region->size_bytes, pvi_ceil_div(end, 8));
}

void pvt_place(pvt_trial *trial, int role, const int64_t *step_bits, int64_t lead_bits) {
    place_in(trial, role, role, step_bits, lead_bits);
}

bool pvt_needs_own_bytes(const pvt_call *call, int role) {
    const int side = pvt_has_index(call) ? pvt_indexed_side(call, role) : -1;
    return side >= 0 && pvt_has(call, pvt_index_role(side)) && pvt_is_written(call, role);
}

/* An input may repeat along an axis, or overlap itself like a sliding window. */
static void draw_repeats(layout *drawn, int rank, pvt_rng *rng) {
    for (int axis = 0; axis < rank; axis++) {
        if (pvt_chance(rng, drawn->tidiness == PVT_WILD ? 12 : 2)) {
            drawn->step[axis] = pvt_chance(rng, 70) ? 0 : drawn->step[axis] / 2;
        }
    }
}

/* Such a view is dense along its last axis. */
static bool holds_format(const pvt_call *call, int role) {
    return pvt_has_format(call) && role == pvt_packed_side(call);
}

/* `drawn` comes with its order and tidiness. */
static void place_alone(pvt_trial *trial, int role, int region, layout *drawn, pvt_rng *rng) {
    const pv_view *view = &trial->call.view[role];
    const bool has_rows = holds_format(&trial->call, role);
    const int last = view->rank - 1;
    for (int place = has_rows ? last : 0; place > 0; place--) {
        if (drawn->order[place] == last) {
            swap_places(drawn, place, place - 1);
        }
    }
    /* The axes around an indexed one step by whole bytes too. */
    bool by_bytes = false;
    drawn->byte_axes = 0;
    for (int place = 0; place <= last && pvt_needs_own_bytes(&trial->call, role); place++) {
        by_bytes |= drawn->order[place] == trial->call.opt.index_axis;
        drawn->byte_axes |= (unsigned)by_bytes << drawn->order[place];
    }
    drawn->lead_bits = draw_lead_bits(rng, drawn->tidiness);
    draw_steps(drawn, view, rng, has_rows, view->rank,
               has_rows ? 8 * pvi_max(view->extent[last], 1) : pv_dtype_bits(view->dtype));
    if (role == PVT_SRC_INDEX) {
        drawn->step[0] = pvt_chance(rng, 3) ? 0 : drawn->step[0];
    } else if (role != PVT_DST_INDEX && !pvt_is_written(&trial->call, role)) {
        draw_repeats(drawn, view->rank, rng);
    }
    if (has_rows) {
        drawn->step[last] = 8;
    }
    place_in(trial, role, region, drawn->step, drawn->lead_bits);
}

/* Lays two operands with the same outer extents side by side in each record, as camera packings
 * and GGUF do. The last `inner` axes lie within a record. */
static void place_as_records(pvt_trial *trial, const int roles[2], int inner, pvt_tidiness tidiness,
                             pvt_rng *rng) {
    const pv_view *views[] = {&trial->call.view[roles[0]], &trial->call.view[roles[1]]};
    const int rank = views[0]->rank;
    const bool by_bytes = tidiness != PVT_WILD || ((views[0]->dtype ^ views[1]->dtype) & PV_BE);
    layout parts[2];
    int64_t part_bits[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = plain_layout(rank, tidiness);
        if (pvt_chance(rng, 50)) {
            permute(&parts[i], inner, rng);
        }
        part_bits[i] = pv_dtype_bits(views[i]->dtype);
        for (int place = 0; place < inner; place++) {
            parts[i].step[parts[i].order[place]] = part_bits[i];
            part_bits[i] *= views[i]->extent[parts[i].order[place]];
        }
        part_bits[i] = pvi_round_up(part_bits[i], by_bytes ? 8 : 1);
    }
    parts[0].tidiness = by_bytes && tidiness == PVT_WILD ? PVT_BYTES : tidiness;
    draw_steps(&parts[0], views[0], rng, inner, rank, part_bits[0] + part_bits[1]);
    memcpy(parts[1].step, parts[0].step, (size_t)(rank - inner) * sizeof parts[0].step[0]);
    const int64_t lead = draw_lead_bits(rng, parts[0].tidiness);
    const bool first_leads = pvt_chance(rng, 50);
    place_in(trial, roles[0], roles[0], parts[0].step, lead + (first_leads ? 0 : part_bits[1]));
    place_in(trial, roles[1], roles[0], parts[1].step, lead + (first_leads ? part_bits[0] : 0));
}

/* Gives the scale, and what is computed with it, one entry for each record. */
static void scale_by_record(pvt_call *call, int inner) {
    const pv_view *shape = &call->view[PVT_SRC];
    for (int role = PVT_SCALE; role <= (pvt_computes_scales(call) ? PVT_OFFSET : PVT_SCALE);
         role++) {
        call->view[role].rank = shape->rank;
        for (int axis = 0; axis < shape->rank; axis++) {
            call->view[role].extent[axis] = axis < shape->rank - inner ? shape->extent[axis] : 1;
            pvt_param(&call->opt, role)->block[axis] = 0;
        }
    }
}

/* Returns the set of roles that it placed. */
static unsigned draw_records(pvt_trial *trial, pvt_tidiness tidiness, pvt_rng *rng) {
    pvt_call *call = &trial->call;
    const pv_view *shape = &call->view[PVT_SRC];
    const int inner = shape->rank > 2 && shape->extent[shape->rank - 2] == 2 ? 2 : 1;
    int roles[] = {pvt_packed_side(call), PVT_LOW};
    if (!pvt_has(call, PVT_DST) || !pvt_has(call, PVT_SRC) || shape->rank < 2 ||
        pvt_moves_elements(call)) {
        return 0;
    }
    if (!pvt_has(call, PVT_LOW)) {
        roles[1] = pvt_has(call, PVT_SCALE) ? PVT_SCALE : PVT_DST + PVT_SRC - roles[0];
    }
    if (roles[1] == PVT_SCALE) {
        scale_by_record(call, inner);
    }
    place_as_records(trial, roles, inner, tidiness, rng);
    return 1U << roles[0] | 1U << roles[1];
}

/* Puts src in dst's region: in place, moved a little, or with steps of its own. */
static void draw_overlap(pvt_trial *trial, const layout *dst, layout *src, pvt_rng *rng) {
    const pv_view *views = trial->call.view;
    if (pv_dtype_bits(views[PVT_SRC].dtype) > pv_dtype_bits(views[PVT_DST].dtype) ||
        pvt_has_format(&trial->call) || pvt_chance(rng, 25)) {
        place_alone(trial, PVT_SRC, PVT_DST, src, rng);
        return;
    }
    int64_t lead = 8 * trial->start_byte[PVT_DST] + views[PVT_DST].bit_offset;
    for (int axis = 0; axis < views[PVT_DST].rank; axis++) {
        lead += pvi_min(pvi_max(views[PVT_DST].extent[axis] - 1, 0) * dst->step[axis], 0);
    }
    place_in(trial, PVT_SRC, PVT_DST, dst->step,
             pvt_chance(rng, 70) ? lead : draw_lead_bits(rng, src->tidiness));
}

static pvt_tidiness draw_tidiness(pvt_rng *rng, pvt_style style) {
    if (pvt_chance(rng, style == PVT_TINY || style == PVT_BOX ? 55 : 15)) {
        return PVT_WILD;
    }
    return pvt_chance(rng, 60) ? PVT_ALIGNED : PVT_BYTES;
}

static void draw_arrays(pvt_trial *trial, pvt_style style, pvt_tidiness tidiness, unsigned placed,
                        pvt_rng *rng) {
    static const int permuted_percent[] = {
        [PVT_TINY] = 50,   [PVT_ROWS] = 2,    [PVT_TRANSPOSED] = 100,
        [PVT_NARROW] = 45, [PVT_RECORDS] = 3, [PVT_BOX] = 60};
    const pvt_call *call = &trial->call;
    const int rank = call->view[PVT_DST].rank;
    layout drawn[PVT_LOW + 1];
    for (int role = PVT_DST; role <= PVT_LOW; role++) {
        drawn[role] =
            plain_layout(rank, pvt_chance(rng, 80) ? tidiness : draw_tidiness(rng, style));
    }
    if (pvt_chance(rng, permuted_percent[style])) {
        permute(&drawn[pvt_between(rng, PVT_DST, PVT_SRC)], rank, rng);
    } else if (pvt_chance(rng, 8)) {
        permute(&drawn[PVT_DST], rank, rng);
        drawn[PVT_SRC] = drawn[PVT_LOW] = drawn[PVT_DST];
    }
    const bool equally_wide =
        pv_dtype_bits(call->target) == pv_dtype_bits(call->view[PVT_SRC].dtype);
    const bool overlap =
        !placed && pvt_has(call, PVT_DST) && pvt_chance(rng, equally_wide ? 25 : 5);
    for (int role = PVT_DST; role <= PVT_LOW; role++) {
        if (!pvt_has(call, role) || (placed >> role & 1)) {
            continue;
        }
        if (role == PVT_SRC && overlap) {
            draw_overlap(trial, &drawn[PVT_DST], &drawn[PVT_SRC], rng);
        } else {
            place_alone(trial, role, role, &drawn[role], rng);
        }
    }
}

static void draw_param_places(pvt_trial *trial, pvt_tidiness tidiness, unsigned placed,
                              pvt_rng *rng) {
    const pvt_call *call = &trial->call;
    for (int role = PVT_SCALE; role <= PVT_TABLE; role++) {
        if (!pvt_has(call, role) || (placed >> role & 1)) {
            continue;
        }
        layout drawn = plain_layout(call->view[role].rank, tidiness);
        if (pvt_chance(rng, 12)) {
            permute(&drawn, call->view[role].rank, rng);
        }
        const bool is_index = role == PVT_SRC_INDEX || role == PVT_DST_INDEX;
        const bool under_dst = !pvt_computes_scales(call) && !is_index && pvt_chance(rng, 3);
        place_alone(trial, role, under_dst ? trial->region_of[PVT_DST] : role, &drawn, rng);
    }
    if (pvt_has(call, PVT_CLIPPED)) {
        pvt_place(trial, PVT_CLIPPED, (const int64_t[PV_MAX_RANK]){0}, 0);
    }
}

static pv_space *space_of(pvt_trial *trial, int role) {
    return &trial->region[trial->region_of[role]].gpu_space;
}

void pvt_draw_spaces(pvt_trial *trial, pvt_rng *rng) {
    const pvt_call *call = &trial->call;
    const bool mixed = pvt_chance(rng, 30);
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        trial->region[region].gpu_space =
            mixed ? (pv_space)pvt_between(rng, PV_HOST, PV_MANAGED) : PV_DEVICE;
    }
    const bool on_gpu = (pvt_has(call, PVT_DST) && *space_of(trial, PVT_DST) >= PV_DEVICE) ||
                        (pvt_has(call, PVT_SRC) && *space_of(trial, PVT_SRC) >= PV_DEVICE);
    for (int role = PVT_SCALE; role <= PVT_CLIPPED; role++) {
        if (pvt_has(call, role) && *space_of(trial, role) == (on_gpu ? PV_HOST : PV_DEVICE)) {
            *space_of(trial, role) = PV_PINNED;
        }
    }
    if (pvt_has(call, PVT_LOW) && pvt_has(call, pvt_packed_side(call))) {
        *space_of(trial, PVT_LOW) = *space_of(trial, pvt_packed_side(call));
    }
}

void pvt_draw_layout(pvt_trial *trial, pvt_rng *rng, pvt_style style) {
    const pvt_tidiness tidiness = draw_tidiness(rng, style);
    const bool records =
        pvt_chance(rng, style == PVT_RECORDS ? 80 : 0) ||
        pvt_chance(rng, style == PVT_ROWS && !pvt_has_format(&trial->call) ? 4 : 0);
    const unsigned placed = records ? draw_records(trial, tidiness, rng) : 0;
    draw_arrays(trial, style, tidiness, placed, rng);
    draw_param_places(trial, tidiness, placed, rng);
    pvt_draw_spaces(trial, rng);
    /* Most regions end with their last element, for the guard pages and the sanitizers. The others
     * have bytes after it, where a stray write shows on a GPU too. */
    for (int region = 0; region < PVT_CLIPPED; region++) {
        trial->region[region].guard = pvt_chance(rng, 50) ? PVT_GUARD_START : PVT_GUARD_END;
        trial->region[region].size_bytes += pvt_chance(rng, 35) ? pvt_between(rng, 1, 70) : 0;
    }
}

static void shift_region(pvt_trial *trial, int region, int64_t shift_bytes) {
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        trial->start_byte[role] += trial->region_of[role] == region ? shift_bytes : 0;
    }
    trial->region[region].size_bytes += shift_bytes;
    trial->region[region].guard = PVT_GUARD_START;
}

void pvt_draw_other_alignment(pvt_trial *trial, pvt_rng *rng) {
    static const int64_t shifts[] = {1, 2, 3, 4, 8, 12, 16, 32};
    for (int region = 0; region < PVT_CLIPPED; region++) {
        if (!trial->region[region].used || pvt_chance(rng, 30)) {
            continue;
        }
        const int64_t to_aligned = -trial->start_byte[region] & 127;
        const bool aligns = to_aligned != 0 && pvt_chance(rng, 50);
        shift_region(trial, region, aligns ? to_aligned : PVT_PICK(rng, shifts));
    }
}

void pvt_invert_overlap(pvt_trial *trial) {
    const int dst = trial->region_of[PVT_DST];
    const int src = trial->region_of[PVT_SRC];
    bool shared = false;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(&trial->call, role) && trial->region_of[role] != role) {
            trial->region[role] = trial->region[trial->region_of[role]];
            trial->region_of[role] = role;
            shared = true;
        }
    }
    if (!shared && trial->region[dst].gpu_space == trial->region[src].gpu_space) {
        trial->region_of[PVT_SRC] = dst;
        trial->region[dst].size_bytes =
            pvi_max(trial->region[dst].size_bytes, trial->region[src].size_bytes);
        trial->region[src].used = false;
    }
}
