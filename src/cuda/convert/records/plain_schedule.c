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
        PVI_INDEX_ADDRESSES(pvi_plain_record_args, grid.indices),
        offsetof(pvi_plain_record_args, param[PVI_SCALE].source.data),
        offsetof(pvi_plain_record_args, param[PVI_ZERO_POINT].source.data),
        offsetof(pvi_plain_record_args, param[PVI_OFFSET].source.data)};
    const bool encodes = plan->record_role == PVI_DST;
    pvi_plain_record_args args = {
        .clipped = plan->clipped,
        .value_bytes = plan->operand[pvi_values_role(plan)].format.bits / 8U,
        .law = plan->record->law,
    };
    const bool converts = (encodes ? pvi_set_encoding_table : pvi_set_decoding_table)(&args, plan);
    if (converts) {
        set_bytecode(&args.bytecode, plan);
        set_params(&args, plan);
    }
    const int unit_bytes = encodes ? 4 : (int)(args.value_bytes * PVI_WORD_BITS / args.lane_bits);
    args.may_skew = pvi_operand_alignment(plan, PVI_DST, 1, 8L * unit_bytes) < 8L * unit_bytes;
    const pvi_record_units units = {
        .role = PVI_DST,
        .unit_bytes = unit_bytes,
        .may_skew = args.may_skew,
        .groups = encodes ? 1 : (int)args.grain,
        .round_sections = PVI_RECORD_ITEMS,
        .most_sections =
            encodes || scheduler->target.is_compiled ? PVI_RECORD_ITEMS : PVI_RECORD_MOST_SECTIONS,
    };
    const pvi_launch launch = {
        .kernel = {encodes ? PVI_KERNEL_ENCODE_PLAIN : PVI_KERNEL_DECODE_PLAIN, converts, 0},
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
