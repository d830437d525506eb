/* Makes the jobs of a call with PV_PAD. First come those of the same call on the corner of dst that
 * src covers. The rest of dst is a slab on each axis that is longer, and each slab is a fill. But
 * where it can, the conversion itself writes the slab that follows its rows, so that memory gets
 * whole lines. */
#include "cpu/cpu.h"
#include "exec/validate.h"
#include "ops/request.h"
#include "view/overlap.h"

#include <inttypes.h>

typedef struct padded_call {
    const pv_job *request;
    /* The pieces of dst, which are one unless low_bits belongs to it. */
    int piece_count;
    const pv_view *whole[2];
    pv_view corner[2];
    uint64_t fill[2]; /* The whole codes of a real and of an imaginary part. */
    pv_options opt;
    int32_t device;
    uint32_t slabs; /* A bit for each axis whose slab needs a fill. */
} padded_call;

static pv_status check_shapes(const pv_view *dst, const pv_view *src) {
    bool fits = dst->rank == src->rank;
    for (int axis = 0; fits && axis < dst->rank; axis++) {
        fits = dst->extent[axis] >= src->extent[axis];
    }
    if (!fits) {
        char dst_shape[PVI_SHAPE_TEXT_BYTES];
        char src_shape[PVI_SHAPE_TEXT_BYTES];
        return PVI_FAIL(
            PV_ERR_SHAPE,
            "dst has extents %s and src has %s; with PV_PAD they need one rank, and dst "
            "must be at least as long on every axis",
            pvi_shape_text(dst, dst_shape), pvi_shape_text(src, src_shape));
    }
    return PV_OK;
}

static pv_status find_pieces(padded_call *self, pv_op op) {
    const pv_job *request = self->request;
    const pv_view *low = request->opt->low_bits;
    PVI_TRY(pvi_view_measure_output(request->dst, "dst", &(pvi_measure){0}));
    PVI_TRY(pvi_view_measure(request->src, "src", &(pvi_measure){0}));
    PVI_TRY(check_shapes(request->dst, request->src));
    self->whole[0] = request->dst;
    self->whole[1] = low;
    self->piece_count = 1 + (low && pvi_packs(op, request->dst->dtype, request->src->dtype));
    if (self->piece_count > 1) {
        PVI_TRY(pvi_view_measure_output(low, "low_bits", &(pvi_measure){0}));
        PVI_TRY(pvi_check_same_shape(low, "low_bits", request->dst, "dst", PVI_NO_AXIS));
    }
    for (int piece = 0; piece < self->piece_count; piece++) {
        self->corner[piece] = *self->whole[piece];
        memcpy(self->corner[piece].extent, request->src->extent,
               (size_t)request->src->rank * sizeof request->src->extent[0]);
    }
    return PV_OK;
}

static pv_status begin(padded_call *self, const pv_job *request) {
    const pv_op op = request->op == PV_OP_QUANTIZE_AUTO ? PV_OP_QUANTIZE : request->op;
    self->request = request;
    if (pvi_has_index(request->opt)) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "PV_PAD cannot be combined with an index, since both say "
                                         "what the extents of dst mean; make two calls");
    }
    PVI_TRY(find_pieces(self, op));
    self->opt = *request->opt;
    self->opt.flags &= ~(uint32_t)PV_PAD;
    self->opt.pad_value = 0;
    self->opt.low_bits = self->piece_count > 1 ? &self->corner[1] : self->opt.low_bits;
    self->slabs = 0;
    for (int axis = 0; axis < request->dst->rank && pv_view_count(request->dst) != 0; axis++) {
        self->slabs |= (uint32_t)(request->dst->extent[axis] > request->src->extent[axis]) << axis;
        if (request->src->extent[axis] == 0) {
            break; /* This slab is all that is left. */
        }
    }
    pvi_job placed;
    PVI_TRY(pvi_call_choose_device(&(pvi_call){.op = op, .dst = request->dst, .src = request->src},
                                   &placed));
    self->device = placed.device;
    return PV_OK;
}

/* ---- The corner ---- */

/* Makes a part of the call on the corner, which checks the options. */
static pv_status make_corner(padded_call *self, pvi_job *job, int part) {
    pv_job corner = *self->request;
    corner.dst = &self->corner[0];
    corner.opt = &self->opt;
    PVI_TRY(pvi_make_job(job, &corner, part));
    for (int role = 0; !pvi_job_is_empty(job) && role <= PVI_LOW; role++) {
        for (int piece = 0; piece < self->piece_count; piece++) {
            job->view[role] =
                job->view[role] == &self->corner[piece] ? self->whole[piece] : job->view[role];
        }
    }
    return PV_OK;
}

/* Finds out whether an input lies in the padding, which must then be written last. An output there
 * is refused. */
static pv_status check_overlap(const padded_call *self, const pvi_job *corner, bool *holds_input) {
    const uint32_t written = pvi_job_is_empty(corner) || corner->only_fills ? 0 : corner->written;
    for (int piece = 0; piece < self->piece_count; piece++) {
        const int own = piece == 0 ? PVI_DST : PVI_LOW;
        pvi_measure whole;
        PVI_TRY(pvi_view_measure(self->whole[piece], "dst", &whole));
        for (int number = 0; number < PVI_VIEW_COUNT && whole.count != 0; number++) {
            const pv_view *view = number == own ? NULL : pvi_request_view(self->request, number);
            pvi_measure measure = {0};
            PVI_TRY(view ? pvi_view_measure(view, pvi_array_names[number], &measure) : PV_OK);
            if (measure.count == 0 ||
                pvi_views_disjoint(self->whole[piece], &whole, view, &measure)) {
                continue;
            }
            const bool is_piece = number == PVI_DST || (number == PVI_LOW && self->piece_count > 1);
            if (is_piece || number == PVI_CLIPPED_VIEW || (written >> number & 1)) {
                return pvi_refuse_overlap(pvi_array_names[number], pvi_array_names[own]);
            }
            *holds_input = true;
        }
    }
    return PV_OK;
}

static void set_fill(padded_call *self) {
    const pv_options *opt = self->request->opt;
    const pv_dtype dtype =
        pvi_joined_type(self->whole[0]->dtype, self->piece_count > 1 ? self->whole[1] : NULL);
    pvi_fill_codes(self->fill, dtype, opt->pad_value);
    if (isnan(opt->pad_value) && (opt->flags & PV_MISSING) && pv_dtype_is_integer(dtype)) {
        self->fill[0] = (uint64_t)opt->missing & pvi_mask(pvi_format_of(dtype).bits);
        self->fill[1] = pv_dtype_is_complex(dtype) ? self->fill[1] : self->fill[0];
    }
}

/* Whether the kernels reach both sides where they lie, with nothing staged. */
static bool runs_in_place(const pvi_job *job) {
    const pvi_transfer transfer = pvi_job_transfer(job, NULL);
    return job->device == PVI_ON_CPU ||
           (!pvi_capture_obstacle(job) && pvi_transfer_side_in(&transfer, PV_PINNED) < 0);
}

/* Gives the conversion the slab that directly follows its rows, if there is one. That axis is the
 * last to have a slab, so this one is cut to src's extents on all the others. Returns the axis, or
 * PVI_NO_AXIS. */
static int pad_rows(padded_call *self, pvi_job *job) {
    const pv_view *dst = self->whole[0];
    const pv_view *src = self->request->src;
    pvi_plan *plan = &job->plan;
    const int components = 1 + pv_dtype_is_complex(dst->dtype);
    int axis = 0;
    while (axis < dst->rank && !((self->slabs >> axis & 1) &&
                                 pv_view_step_bits(dst, axis) == pv_dtype_bits(dst->dtype))) {
        axis++;
    }
    if (axis == dst->rank || job->scales || self->piece_count > 1 || !runs_in_place(job)) {
        return PVI_NO_AXIS;
    }
    const int64_t padding = (dst->extent[axis] - src->extent[axis]) * components;
    if (job->device == PVI_ON_CPU && !pvi_cpu_can_pad(plan, padding)) {
        return PVI_NO_AXIS;
    }
    if (!pvi_plan_pad_rows(plan, src->extent[axis] * components, padding)) {
        return PVI_NO_AXIS;
    }
    memcpy(plan->conv.fill, self->fill, sizeof self->fill);
    self->slabs &= ~(1U << axis);
    return axis;
}

/* ---- The slabs ---- */

/* A slab is cut to src's extents on the axes before its own, but for the one that rows are padded
 * along. */
static pv_status make_slab(const padded_call *self, pvi_job *job, int number, int row_axis) {
    const int piece = number % self->piece_count;
    const pv_view *whole = self->whole[piece];
    const int64_t *inside = self->request->src->extent;
    uint32_t left = self->slabs;
    for (int skipped = 0; skipped < number / self->piece_count; skipped++) {
        left &= left - 1;
    }
    const int axis = __builtin_ctz(left);
    pv_view slab = *whole;
    for (int before = 0; before < axis; before++) {
        slab.extent[before] = before == row_axis ? slab.extent[before] : inside[before];
    }
    slab.extent[axis] -= inside[axis];

    const int low_bits = self->piece_count > 1 ? pvi_format_of(self->whole[1]->dtype).bits : 0;
    uint64_t codes[2];
    for (int i = 0; i < 2; i++) {
        codes[i] = piece == 0 ? self->fill[i] >> low_bits : self->fill[i] & pvi_mask(low_bits);
    }
    PVI_TRY(pvi_make_code_fill_job(job, &slab, codes));
    job->plan.operand[PVI_DST].start += inside[axis] * pv_view_step_bits(whole, axis);
    job->plan.threads = self->opt.threads;
    job->plan.specializes = (self->opt.flags & PV_SPECIALIZE) != 0;
    job->view[PVI_DST] = whole;
    job->device = self->device;
    return PV_OK;
}

/* This is not inlined: see base/fpenv.h. */
__attribute__((noinline)) pv_status pvi_make_padded_job(pvi_job *job, const pv_job *request,
                                                        int part) {
    padded_call self;
    PVI_TRY(begin(&self, request));
    PVI_TRY(make_corner(&self, job, 0));
    const int corner_parts = job->parts;
    PVI_TRY(corner_parts > 1 ? make_corner(&self, job, (int)pvi_min(part, corner_parts - 1))
                             : PV_OK);
    bool holds_input = false;
    PVI_TRY(check_overlap(&self, job, &holds_input));
    set_fill(&self);
    const int row_axis = pvi_job_is_empty(job) || job->only_fills || holds_input
                             ? PVI_NO_AXIS
                             : pad_rows(&self, job);
    PVI_TRY(part < corner_parts ? PV_OK : make_slab(&self, job, part - corner_parts, row_axis));
    job->parts = corner_parts + __builtin_popcount(self.slabs) * self.piece_count;
    return PV_OK;
}
