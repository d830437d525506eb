/* Schedules a plan on the two kernels for scaled records. */
#include "base/large.h"
#include "cuda/convert/records/builder.h"
#include "cuda/tuning.h"

const char *pvi_scaled_records_obstacle(const pvi_plan *plan) {
    const int role = pvi_values_role(plan);
    const pvi_format values = plan->operand[role].format;
    const bool is_usual = pvi_is_float(values) && (values.bits == 16 || values.bits == 32) &&
                          !values.big_endian && !plan->conv.conjugate;
    return is_usual && pvi_operand_alignment(plan, role, 1, PVI_CHUNK_BITS) == PVI_CHUNK_BITS
               ? NULL
               : "one step needs rows of f32, f16 or bf16 that are aligned to 16 bytes";
}

static uint32_t find_grain(const pvi_plan *plan) {
    const pvi_planes *code = &plan->record->scaled.code;
    const int64_t first_bits = code->low.first | (code->high.stride == 8 ? code->high.first : 0);
    return (uint32_t)pvi_operand_alignment(
               plan, plan->record_role, 0,
               pvi_alignment_of(first_bits | 8L * plan->record->bytes, PVI_WORD_BITS)) /
           8;
}

static void set_decoding(pvi_scaled_record_args *args) {
    const pvi_scaled_layout *layout = &args->layout;
    const bool is_byte = layout->has_levels || layout->code.low.bits == 8;
    args->lifted_zero = 0x1p23F + (float)(layout->code.zero + (is_byte ? 128 : 0));
    memcpy(args->levels, layout->levels, sizeof args->levels);
    for (size_t i = 0; i < PVI_COUNT_OF(args->levels); i++) {
        args->levels[i] ^= 0x80808080;
    }
}

/* Returns the rows of as many groups as move about PVI_SCALED_AHEAD_BYTES; with indices, the
 * threads. */
static uint32_t rows_ahead(const pvi_scaled_record_args *args, int value_bits) {
    const pvi_record_grid *grid = &args->grid;
    if (grid->indices.are_given) {
        return pvi_is_always_large()
                   ? 1
                   : PVI_SCALED_AHEAD_BYTES / (PVI_CHUNK_BITS / 8) / grid->group_sections;
    }
    const int64_t rows = (int64_t)(0 - grid->section_rows.minus_value) * grid->group_sections;
    int64_t bytes = rows * (grid->row_bytes + (int64_t)grid->length * value_bits / 8);
    for (uint32_t axis = 1; axis < grid->section_axis; axis++) {
        bytes *= 0 - grid->count[axis].minus_value;
    }
    return (uint32_t)(rows *
                      pvi_ceil_div(pvi_is_always_large() ? 1 : PVI_SCALED_AHEAD_BYTES, bytes));
}

/* Returns the shared memory of the teams and their images. */
static uint32_t set_encoding(pvi_scaled_record_args *args) {
    args->quantizer = pvi_quantizer_of(&args->layout);
    args->image_skew = (0U - args->layout.code.low.first / 8U) % 4;
    args->image_pitch = (uint32_t)pvi_round_up(args->image_skew + args->record_bytes, 4);
    args->record_grains = pvi_make_divisor(args->record_bytes / pvi_min(args->grain, 2));
    return (PVI_BLOCK_THREADS * PVI_TEAM_VALUES >> args->length_log2) *
           (PVI_TEAM_BYTES + PVI_SCALED_SECTIONS * args->image_pitch);
}

pv_status pvi_schedule_scaled_records(const pvi_plan *plan, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {offsetof(pvi_scaled_record_args, grid.bytes.data),
                                         offsetof(pvi_scaled_record_args, grid.values.data),
                                         offsetof(pvi_scaled_record_args, clipped),
                                         PVI_INDEX_ADDRESSES(pvi_scaled_record_args, grid.indices)};
    const bool encodes = plan->record_role == PVI_DST;
    const pvi_format values = plan->operand[pvi_values_role(plan)].format;
    pvi_scaled_record_args args;
    memset(&args, 0, sizeof args);
    args.clipped = plan->clipped;
    args.record_bytes = plan->record->bytes;
    args.length_log2 = (uint32_t)pvi_log2(plan->record->length);
    args.kind = values.kind;
    args.grain = find_grain(plan);
    args.layout = plan->record->scaled;
    set_decoding(&args);
    const bool starts_slowly =
        !scheduler->target.is_compiled && (values.bits == 16 || pvi_has_inner_scales(&args.layout));
    const pvi_record_units units = {
        .role = pvi_values_role(plan),
        .unit_bytes = encodes ? PVI_TEAM_VALUES * values.bits / 8 : PVI_CHUNK_BITS / 8,
        .groups = 1,
        .round_sections = PVI_SCALED_SECTIONS,
        .most_sections = starts_slowly && !encodes ? PVI_SCALED_MOST_SECTIONS : PVI_SCALED_SECTIONS,
    };
    const pvi_launch launch = {
        .kernel = {encodes ? PVI_KERNEL_ENCODE_SCALED : PVI_KERNEL_DECODE_SCALED, values.bits, 0},
        .blocks = pvi_make_record_grid(&args.grid, plan, &units),
        .shared_bytes = encodes ? PVI_CHUNK_BITS / 8 + set_encoding(&args) : 0,
        .args = &args,
        .args_bytes = sizeof args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    args.ahead_rows = rows_ahead(&args, values.bits);
    return scheduler->emit(scheduler, &launch);
}
