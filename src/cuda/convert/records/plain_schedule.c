/* Schedules a plan on the two kernels for plain records. */
#include "cuda/convert/records/builder.h"
#include "cuda/tuning.h"

static bool has_usual_params(const pvi_plan *plan) {
    bool is_usual = plan->roles >> PVI_FIRST_PARAM == 0 ||
                    (plan->rank <= PVI_KERNEL_AXES && !plan->conv.has[PVI_GLOBAL_SCALE]);
    for (int role = PVI_FIRST_PARAM; is_usual && plan->roles >> role != 0; role++) {
        const pvi_param_source source = pvi_param_source_of(plan, role);
        is_usual =
            !pvi_plan_has(plan, role) || (source.unit_bits >= 8 && pvi_param_is_usual(source));
        for (int axis = 0; pvi_plan_has(plan, role) && axis < plan->rank; axis++) {
            is_usual &= plan->operand[role].block[axis] <= PVI_LAUNCH_COMPONENTS / 2;
        }
    }
    return is_usual;
}

const char *pvi_plain_records_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const int role = pvi_values_role(plan);
    const pvi_format values = plan->operand[role].format;
    if (values.bits < 8 || !pvi_is_power_of_two(values.bits) || values.big_endian ||
        pvi_operand_alignment(plan, role, 1, values.bits) != values.bits) {
        return "one step needs values that are aligned words, low byte first";
    }
    const bool needs_tables =
        conv->level_count != 0 || (pvi_is_float(conv->from) && conv->from.bits <= 8);
    if (conv->action != PVI_KEEP_BITS &&
        (pvi_plan_needs_f64_items(plan) || needs_tables || conv->rounding == PV_ROUND_STOCHASTIC)) {
        return "one step takes no 64-bit arithmetic, levels, 8-bit floats or stochastic rounding";
    }
    return has_usual_params(plan)
               ? NULL
               : "one step needs parameters of the usual types, and no global scale";
}

static void fill_pieces(pvi_plain_record_args *args, const pvi_record *record) {
    pvi_record_piece *const first = args->table.decoding.piece;
    pvi_record_piece *next = first;
    for (int k = 0; k < record->length; k++) {
        const pvi_record_value *value = &record->value[k];
        const pvi_record_piece *own = next;
        for (const pvi_field *field = value->field; field < value->field + value->field_count;
             field++) {
            uint64_t mask = pvi_mask(field->bits) << field->first % 8;
            for (int byte = field->first / 8; mask != 0; byte++, mask >>= 8) {
                *next++ =
                    (pvi_record_piece){(uint8_t)((field->shift + 8 * byte - field->first) & 31),
                                       (uint8_t)mask, (uint16_t)byte};
            }
        }
        args->table.decoding.value[k] = (pvi_value_pieces){
            (uint16_t)(own - first), (uint8_t)(next - own),
            (uint8_t)(record->is_mixed && value->is_signed ? value->bits - 1 : 0)};
    }
    args->table_words = (uint32_t)(((uint8_t *)next - (uint8_t *)&args->table) / 4);
}

static int8_t low_place_of(const pvi_record *record, const pvi_record_value *value) {
    return (int8_t)(!value->is_signed      ? PVI_LOW_IS_ZERO
                    : record->is_symmetric ? value->field[value->field_count - 1].shift
                                           : PVI_LOW_IS_LEAST);
}

static void fill_fields(pvi_plain_record_args *args, const pvi_record *record) {
    pvi_value_field *fields = args->table.encoding.field;
    for (int k = 0; k < record->length; k++) {
        const pvi_record_value *value = &record->value[k];
        for (int i = 0; i < value->field_count; i++) {
            uint32_t place = args->field_count++;
            for (; place > 0 && fields[place - 1].field.first > value->field[i].first; place--) {
                fields[place] = fields[place - 1];
            }
            fields[place] = (pvi_value_field){value->field[i], (uint8_t)k, i == 0,
                                              (uint8_t)(value->bits - value->is_signed),
                                              low_place_of(record, value)};
        }
    }
    for (uint32_t number = 0, byte = 0; number < args->field_count; number++) {
        args->last_field_byte = (fields[number].field.first + fields[number].field.bits - 1U) / 8;
        for (; byte <= args->last_field_byte; byte++) {
            args->table.encoding.first_field[byte] = (uint8_t)number;
        }
    }
    args->table_words =
        (uint32_t)(((uint8_t *)&fields[args->field_count] - (uint8_t *)&args->table) / 4);
}

/* A law and a mixed record take whole integers, whose sign a copy has not extended. */
static void set_bytecode(pvi_bytecode *bytecode, const pvi_plan *plan) {
    const pvi_record *record = plan->record;
    pvi_bytecode_begin(bytecode, plan);
    bytecode->counts = bytecode->counts && record->conversion_counts;
    pvi_plan counted = *plan;
    counted.clipped = bytecode->counts ? plan->clipped : NULL;
    pvi_bytecode_add_program(bytecode, &counted);
    if (plan->record_role == PVI_DST && plan->conv.action == PVI_KEEP_BITS &&
        record->lane_bytes < 4 && (record->has_signed_lanes || record->law != PVI_LINEAR)) {
        pvi_bytecode_add(bytecode, PVI_EXTEND_SIGN, 32U - 8U * record->lane_bytes);
    }
}

static void set_params(pvi_plain_record_args *args, const pvi_plan *plan) {
    int axes[PVI_KERNEL_AXES];
    pvi_param_source no_global_scale;
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        axes[axis] = axis < plan->rank ? axis : -1;
    }
    (void)pvi_make_kernel_params(args->param, &no_global_scale, plan, axes);
}

pv_status pvi_schedule_plain_records(const pvi_plan *plan, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {
        offsetof(pvi_plain_record_args, grid.bytes.data),
        offsetof(pvi_plain_record_args, grid.values.data),
        offsetof(pvi_plain_record_args, clipped),
        offsetof(pvi_plain_record_args, param[PVI_SCALE].source.data),
        offsetof(pvi_plain_record_args, param[PVI_ZERO_POINT].source.data),
        offsetof(pvi_plain_record_args, param[PVI_OFFSET].source.data)};
    const pvi_record *record = plan->record;
    const bool encodes = plan->record_role == PVI_DST;
    const int value_bits = plan->operand[pvi_values_role(plan)].format.bits;
    pvi_plain_record_args args = {
        .clipped = plan->clipped,
        .record_length = pvi_make_divisor(record->length),
        .record_bytes = pvi_make_divisor(record->bytes),
        .value_bytes = (uint32_t)value_bits / 8,
        .law = record->law,
        .lane_mask = (uint32_t)pvi_mask(8 * record->lane_bytes),
        .is_mixed = record->is_mixed,
        .has_signed_lanes = record->has_signed_lanes,
        .skips_limits = record->skips_limits,
        .has_gaps = record->has_gaps,
        .may_skew = pvi_operand_alignment(plan, PVI_DST, 1, PVI_WORD_BITS) < PVI_WORD_BITS,
    };
    (encodes ? fill_fields : fill_pieces)(&args, record);
    set_bytecode(&args.bytecode, plan);
    set_params(&args, plan);
    const int unit_bits = encodes ? PVI_WORD_BITS : (int)pvi_min(value_bits, PVI_WORD_BITS);
    const pvi_record_units units = {
        .role = PVI_DST,
        .unit_bytes = encodes ? 4 : (int)pvi_max(args.value_bytes, 4),
        .may_skew = args.may_skew,
        .round_sections = PVI_RECORD_ITEMS * unit_bits / PVI_WORD_BITS,
        .most_sections = encodes ? PVI_RECORD_ITEMS : PVI_RECORD_MOST_SECTIONS,
    };
    const pvi_launch launch = {
        .kernel = {encodes ? PVI_KERNEL_ENCODE_PLAIN : PVI_KERNEL_DECODE_PLAIN,
                   (uint8_t)(encodes ? 0 : unit_bits), 0},
        .blocks = pvi_make_record_grid(&args.grid, plan, &units),
        .shared_bytes = PVI_CHUNK_BITS / 8 + 4 * args.table_words,
        .args = &args,
        .args_bytes = (uint32_t)pvi_round_up(
            (int64_t)offsetof(pvi_plain_record_args, table) + 4L * args.table_words, 8),
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}
