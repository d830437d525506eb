/* Makes the job of a call that decodes or encodes. It is checked as a conversion between the values
 * and an imagined array of codes in their shape. If the format is such an array, that is the job;
 * otherwise its plan gets the record (see plan/records.h). */
#include "formats/find.h"
#include "ops/call.h"

#include <inttypes.h>

typedef struct format_call {
    pvi_format_names names;
    bool encodes;
    const pvi_named_format *format;
    pvi_record *record;
    const pv_view *values;
    pv_view rows; /* The caller's bytes, without those after each row's last value. */
    pv_view codes;
    pv_options opt;
    float levels[PVI_MAX_LEVELS];
    pvi_call call;
} format_call;

/* ---- The views ---- */

static pv_status check_shapes(const format_call *self, const pv_view *bytes) {
    const pv_view *values = self->values;
    if (bytes->dtype != PV_U8) {
        char type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "bytes is %s; it must be u8",
                        pv_dtype_name(bytes->dtype, type));
    }
    const int last = values->rank - 1;
    const int free_axis = pvi_has_index(&self->opt) ? self->opt.index_axis : PVI_NO_AXIS;
    bool fits = last >= 0 && bytes->rank == values->rank;
    for (int axis = 0; fits && axis < last; axis++) {
        fits = bytes->extent[axis] == values->extent[axis] || axis == free_axis;
    }
    if (fits && free_axis == last && pvi_has_index(&self->opt)) {
        return PVI_FAIL(PV_ERR_RANGE,
                        "index_axis is %d, along which %s groups its values; an index "
                        "can only choose whole rows",
                        last, self->format->name);
    }
    if (!fits) {
        char bytes_shape[PVI_SHAPE_TEXT_BYTES];
        char values_shape[PVI_SHAPE_TEXT_BYTES];
        return PVI_FAIL(PV_ERR_SHAPE,
                        "bytes has extents %s and %s has %s; both need a last axis for the row, "
                        "and equal extents before it",
                        pvi_shape_text(bytes, bytes_shape), self->names.values,
                        pvi_shape_text(values, values_shape));
    }
    if (bytes->extent[last] > 1 && pv_view_step_bits(bytes, last) != 8) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "bytes steps %" PRId64 " bits along its last axis; it must be dense there",
                        pv_view_step_bits(bytes, last));
    }
    return PV_OK;
}

static pv_status find_rows(format_call *self, const pv_view *bytes) {
    const int last = bytes->rank - 1;
    int64_t count = INT64_MAX;
    (void)pvi_mul_fits(self->values->extent[last], 1 + pv_dtype_is_complex(self->values->dtype),
                       &count);
    self->rows = *bytes;
    PVI_TRY(pvi_format_row_bytes(self->format, self->record, "a row's count of values", count,
                                 &self->rows.extent[last]));
    if (bytes->extent[last] < self->rows.extent[last]) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "bytes has rows of %" PRId64 " bytes; %" PRId64 " %s of %s need %" PRId64,
                        bytes->extent[last], count, self->names.values, self->format->name,
                        self->rows.extent[last]);
    }
    return PV_OK;
}

static pv_status check_views(format_call *self, const pv_view *bytes) {
    pvi_measure *measure = self->call.measure;
    PVI_TRY(self->encodes
                ? pvi_view_measure(self->values, self->names.values, &measure[PVI_SRC])
                : pvi_view_measure_output(self->values, self->names.values, &measure[PVI_DST]));
    PVI_TRY(pvi_view_measure(bytes, "bytes", &(pvi_measure){0}));
    PVI_TRY(check_shapes(self, bytes));
    PVI_TRY(find_rows(self, bytes));
    self->call.count = measure[self->encodes ? PVI_SRC : PVI_DST].count;
    if (pvi_has_index(&self->opt)) {
        PVI_TRY(pvi_call_check_indices(&self->call, self->encodes ? bytes : self->values,
                                       self->encodes ? self->values : bytes));
    }
    return self->encodes ? pvi_view_measure_output(&self->rows, "bytes", &measure[PVI_DST])
                         : pvi_view_measure(&self->rows, "bytes", &measure[PVI_SRC]);
}

/* ---- The options ---- */

static pv_status refuse_option(const format_call *self, const char *option, const char *reason) {
    return PVI_FAIL(PV_ERR_ARGUMENT, "%s is set, but %s %s", option, self->format->name, reason);
}

/* The name of an option that needs to know the type of the codes, or NULL. */
static const char *option_on_codes(const pv_options *opt) {
    return opt->levels               ? "levels"
           : opt->table              ? "table"
           : opt->flags & PV_MISSING ? "PV_MISSING"
                                     : NULL;
}

static pv_status check_options(const format_call *self) {
    const pv_options *opt = &self->opt;
    const char *arithmetic = pvi_arithmetic_option(&self->call);
    const bool aligns = opt->flags & PV_ALIGN_MSB;
    if (opt->low_bits) {
        return refuse_option(self, "low_bits", "says where all its bits are");
    }
    if (opt->flags & PV_PAD) {
        return refuse_option(self, "PV_PAD", "has rows whose length only the values give");
    }
    const bool is_plain = !self->record->is_scaled && !pvi_format_has_levels(self->format) &&
                          self->record->law == PVI_LINEAR;
    if ((opt->table || (opt->flags & PV_MISSING)) && !is_plain) {
        return refuse_option(self, opt->table ? "table" : "PV_MISSING",
                             "gives its codes values of its own");
    }
    if (self->record->is_scaled && (arithmetic || (self->encodes && opt->rounding))) {
        return refuse_option(self, arithmetic ? arithmetic : "rounding",
                             "has scales and arithmetic of its own");
    }
    if (pvi_format_has_levels(self->format) && (opt->levels || aligns)) {
        return refuse_option(self, aligns ? "PV_ALIGN_MSB" : "levels", "has levels of its own");
    }
    if (option_on_codes(opt) && pvi_record_common_type(self->record) == 0) {
        return refuse_option(self, option_on_codes(opt), "has values of several types");
    }
    return PV_OK;
}

/* ---- The codes ---- */

static bool computes_in_f64(const format_call *self) {
    return pv_dtype_bits(pv_dtype_component(self->values->dtype)) == 64 ||
           (self->opt.flags & PV_MATH_F64);
}

/* Puts zeros below each value of a mixed record, so that it fills its lane. */
static pv_status align_values(format_call *self, int lane_bits, bool is_signed) {
    for (int k = 0; k < self->record->length; k++) {
        pvi_record_value *value = &self->record->value[k];
        if (value->is_signed != is_signed) {
            return refuse_option(self, "PV_ALIGN_MSB", "has both signed and unsigned values");
        }
        for (int i = 0; i < value->field_count; i++) {
            value->field[i].shift = (uint8_t)(value->field[i].shift + lane_bits - value->bits);
        }
        value->bits = (uint8_t)lane_bits;
    }
    return PV_OK;
}

/* Chooses the lanes of a mixed record, and who saturates and counts. To be counted once, a value
 * that the conversion has clipped must be told from any other. So the lanes are then wider than the
 * values, and end in magnitudes that the arithmetic cannot give. */
static pv_status choose_mixed_lanes(format_call *self, pv_dtype *type) {
    pvi_record *record = self->record;
    pv_options *opt = &self->opt;
    bool is_signed = false;
    const int widest = pvi_record_widest(record, &is_signed);
    int lane_bits = pvi_lane_bits_for(widest);
    record->is_mixed = true;
    record->is_symmetric = self->encodes && (opt->flags & PV_SYMMETRIC);
    opt->flags &= self->encodes ? ~(uint32_t)PV_SYMMETRIC : UINT32_MAX;
    if (opt->flags & PV_ALIGN_MSB) {
        PVI_TRY(align_values(self, lane_bits, is_signed));
    } else if (opt->clipped && self->encodes) {
        record->skips_limits = record->conversion_counts =
            !pv_dtype_is_integer(self->values->dtype) || self->call.given != 0;
        opt->flags |= record->skips_limits ? PV_SYMMETRIC : 0;
        lane_bits = widest > 30 || computes_in_f64(self) ? 64 : 32;
        is_signed = true;
    }
    record->lane_bytes = (uint8_t)(lane_bits / 8);
    record->has_signed_lanes = is_signed;
    *type = is_signed ? pv_int(lane_bits < 32 ? lane_bits : 32) : pv_uint(lane_bits);
    return PV_OK;
}

/* Many even levels are quicker to compute than to look up, if the call has no arithmetic of its
 * own. */
static void give_levels(format_call *self, int bits) {
    pv_options *opt = &self->opt;
    const pvi_format_levels *rule = &self->format->levels;
    if (bits > 4 && !rule->listed && !self->encodes && self->call.given == 0 &&
        !computes_in_f64(self)) {
        opt->zero_point = (pv_param)PV_VALUE(rule->zero);
        opt->scale = (pv_param)PV_VALUE(rule->gain);
        opt->flags |= PV_SCALE_IS_GAIN;
        return;
    }
    opt->levels = self->levels;
    opt->level_count = 1 << pvi_min(bits, 8);
    pvi_format_fill_levels(self->levels, self->format, opt->level_count);
}

/* Whether a row is simply an array of the codes, low bits first. */
static bool is_array(const pvi_record *record) {
    bool is_dense =
        !record->is_scaled && !record->is_mixed && !record->has_gaps && record->law == PVI_LINEAR;
    for (int k = 0; is_dense && k < record->length; k++) {
        const pvi_record_value *value = &record->value[k];
        is_dense = value->field_count == 1 && value->field[0].first == k * value->bits;
    }
    return is_dense;
}

/* Decoding extends the signs of a mixed record at no cost, which spares the conversion that. */
static bool counts_as_mixed(const format_call *self, pv_dtype type) {
    const int bits = pv_dtype_bits(type);
    return !self->encodes && pv_dtype_kind(type) == PV_KIND_INT && bits < pvi_lane_bits_for(bits) &&
           !option_on_codes(&self->opt) && !(self->opt.flags & PV_ALIGN_MSB) &&
           !is_array(self->record);
}

/* Gives the codes their type. Lanes of 64 bits get that later, since they are no reason to compute
 * in f64. */
static pv_status choose_codes(format_call *self) {
    pvi_record *record = self->record;
    pv_dtype type = pvi_record_common_type(record);
    record->conversion_counts = !record->is_scaled;
    if (type == 0 || counts_as_mixed(self, type)) {
        PVI_TRY(choose_mixed_lanes(self, &type));
    } else {
        record->lane_bytes = (uint8_t)(pvi_lane_bits_for(pv_dtype_bits(type)) / 8);
    }
    if (pvi_format_has_levels(self->format)) {
        give_levels(self, pv_dtype_bits(type));
    }
    self->codes = *self->values;
    self->codes.dtype = pv_dtype_is_complex(self->values->dtype) ? type | PV_COMPLEX : type;
    return PV_OK;
}

static pv_status make_conversion(format_call *self, pvi_job *job) {
    pvi_call *call = &self->call;
    call->src = self->encodes ? self->values : &self->codes;
    call->target = self->encodes ? self->codes.dtype : self->values->dtype;
    if (self->opt.flags & PV_ALIGN_MSB) {
        const bool widens = pv_dtype_bits(call->target) >= pv_dtype_bits(call->src->dtype);
        call->op = widens ? PV_OP_UNPACK : PV_OP_PACK;
    }
    if (pvi_has_index(&self->opt)) {
        PVI_TRY(pvi_call_place_params(call));
        call->param_side = self->encodes ? PVI_DST : PVI_SRC;
    }
    PVI_TRY(pvi_call_check_operands(call));
    const pv_view *clipped = self->opt.clipped;
    self->opt.clipped = self->encodes && self->record->conversion_counts ? clipped : NULL;
    PVI_TRY(pvi_call_make_conversion(call, job));
    self->opt.clipped = clipped;
    if (self->record->lane_bytes == 8) {
        pvi_conversion *conv = &job->plan.conv;
        *(self->encodes ? &conv->to : &conv->from) = pvi_format_of(PV_I64);
        conv->action = conv->action == PVI_KEEP_BITS ? PVI_EXACT : conv->action;
    }
    return PV_OK;
}

/* Lays the codes over the rows. */
static pv_status lay_codes(format_call *self, pvi_measure *measure) {
    const int last = self->rows.rank - 1;
    const pv_dtype type = self->codes.dtype;
    self->codes = self->rows;
    self->codes.dtype = type;
    self->codes.extent[last] = self->values->extent[last];
    pvi_view_set_step(&self->codes, last, pv_dtype_bits(type));
    return pvi_view_measure(&self->codes, "bytes", measure);
}

static pv_status make_job(format_call *self, const pv_view *bytes, pvi_job *job) {
    pvi_call *call = &self->call;
    const int role = self->encodes ? PVI_DST : PVI_SRC;
    if (is_array(self->record)) {
        PVI_TRY(lay_codes(self, &call->measure[role]));
    } else {
        call->record = self->record;
        call->record_role = role;
    }
    const pv_view *stored = call->record ? &self->rows : &self->codes;
    call->dst = self->encodes ? stored : self->values;
    call->src = self->encodes ? self->values : stored;
    PVI_TRY(pvi_call_make_job(call, job));
    job->view[role] = job->view[role] ? bytes : NULL;
    return PV_OK;
}

/* This is not inlined: see base/fpenv.h. */
__attribute__((noinline)) pv_status pvi_make_format_job(pvi_job *job, const pv_job *request,
                                                        const pvi_format_names *names) {
    format_call self;
    self.encodes = request->op == PV_OP_ENCODE;
    self.names =
        names ? *names : (pvi_format_names){self.encodes ? "pv_encode" : "pv_decode", "values"};
    self.record = &job->record;
    self.values = self.encodes ? request->src : request->dst;
    self.opt = request->opt ? *request->opt : (pv_options){0};
    const pv_view *bytes = self.encodes ? request->dst : request->src;
    PVI_TRY(pvi_find_format(&self.format, self.record, request->format));
    if (self.encodes && !pvi_format_encodes(self.format)) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "%s can only be decoded: ggml encodes it by a search for the best scales, "
                        "which no one pass can do; use llama-quantize",
                        self.format->name);
    }
    const pv_op op = self.opt.flags & PV_ALIGN_MSB ? PV_OP_UNPACK
                     : self.encodes                ? PV_OP_QUANTIZE
                                                   : PV_OP_PROMOTE;
    PVI_TRY(pvi_call_begin(&self.call, self.names.function, op, &self.opt));
    self.call.counts_values = self.encodes;
    PVI_TRY(check_views(&self, bytes));
    PVI_TRY(check_options(&self));
    PVI_TRY(choose_codes(&self));
    PVI_TRY(make_conversion(&self, job));
    job->plan.roles = 0;
    job->parts = 1;
    return pvi_call_is_empty(&self.call) ? PV_OK : make_job(&self, bytes, job);
}
