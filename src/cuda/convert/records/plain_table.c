/* Fills in the table of a plain record, and decides whether that does the conversion too. */
#include "cuda/convert/records/builder.h"

static bool is_between_integers(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    return conv->action <= PVI_EXACT && conv->from.family <= PVI_SIGNED &&
           conv->to.family <= PVI_SIGNED && !conv->conjugate && !conv->symmetric &&
           !conv->to_missing && !plan->clipped;
}

/* ---- Decoding ---- */

/* Whether every value of a record fits dst's type once it is shifted left. */
static bool only_widens(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const int spare = conv->to.bits - conv->from.bits - conv->shift;
    return plan->record->law == PVI_LINEAR && is_between_integers(plan) && conv->shift >= 0 &&
           (conv->from.family == conv->to.family ? spare >= 0
                                                 : conv->to.family == PVI_SIGNED && spare > 0);
}

/* `first` counts from the first of the records that are taken together. */
static pvi_record_piece *add_pieces(pvi_record_piece *next, int first, int bits, int shift,
                                    int unit_bits) {
    for (int taken = 0; bits > 0; first += taken, shift += taken, bits -= taken) {
        taken = (int)pvi_min(bits, unit_bits - first % unit_bits);
        *next++ = (pvi_record_piece){(uint8_t)((shift - first % unit_bits) & 31), (uint8_t)shift,
                                     (uint8_t)taken, (uint8_t)(first / unit_bits)};
    }
    return next;
}

static int records_for(const pvi_record *record, int grain) {
    return grain / (int)pvi_alignment_of(record->bytes, grain);
}

/* The widest unit that lies within every row, and whose records fit the table. */
static int choose_grain(const pvi_plan *plan) {
    const pvi_record *record = plan->record;
    const int64_t bits = 8 * pvi_row_bytes(plan, plan->extent);
    int fields = 0;
    for (int k = 0; k < record->length; k++) {
        fields += record->value[k].field_count;
    }
    int grain =
        (int)pvi_operand_alignment(plan, PVI_SRC, 1, pvi_alignment_of(bits, PVI_WORD_BITS)) / 8;
    while (records_for(record, grain) * record->length > 2 * PVI_MAX_RECORD_VALUES ||
           records_for(record, grain) * fields > PVI_MAX_RECORD_FIELDS) {
        grain /= 2;
    }
    return grain;
}

bool pvi_set_decoding_table(pvi_plain_record_args *args, const pvi_plan *plan) {
    const pvi_record *record = plan->record;
    const bool converts = plan->conv.action != PVI_KEEP_BITS && !only_widens(plan);
    const int raised = converts ? 0 : plan->conv.shift;
    const int grain = choose_grain(plan);
    const int count = records_for(record, grain) * record->length;
    pvi_record_piece *const first = args->table.decoding.piece;
    pvi_record_piece *next = first;
    for (int k = 0; k < count; k++) {
        const pvi_record_value *value = &record->value[k % record->length];
        const bool extends = value->is_signed && (record->is_mixed || !converts);
        args->table.decoding.first_piece[k] = (uint16_t)(next - first);
        for (int i = value->field_count - 1; i >= 0; i--) {
            const pvi_field field = value->field[i];
            next = add_pieces(next, 8 * (k / record->length) * record->bytes + field.first,
                              field.bits, field.shift + raised, 8 * grain);
        }
        next[-1].shift |= PVI_ENDS_VALUE | (extends ? PVI_HOLDS_SIGN : 0);
        args->has_signs |= extends;
    }
    args->record_length = pvi_make_divisor(count);
    args->record_bytes = pvi_make_divisor((int64_t)records_for(record, grain) * record->bytes);
    args->grain = (uint32_t)grain;
    args->lane_bits = 8 * (uint32_t)pvi_min(pvi_max(record->lane_bytes, args->value_bytes), 4);
    args->code_mask = (uint32_t)pvi_mask(plan->conv.from.bits);
    args->entry_count = (uint32_t)(next - first);
    args->table_words = (uint32_t)(((uint8_t *)next - (uint8_t *)&args->table) / 4);
    return converts;
}

/* ---- Encoding ---- */

/* Whether saturating each value to its own range, or else dropping low bits, is all there is to do.
 */
static bool only_narrows(const pvi_plan *plan) {
    const pvi_record *record = plan->record;
    if (record->law != PVI_LINEAR) {
        return plan->conv.action == PVI_KEEP_BITS;
    }
    return is_between_integers(plan) && plan->conv.shift <= 0 && !record->is_symmetric &&
           record->lane_bytes < 8;
}

/* The bounds are kept within the type in which they are compared. */
static pvi_value_field describe_value(const pvi_record *record, int number, bool compares_signed) {
    const pvi_record_value *value = &record->value[number];
    const int magnitude_bits = value->bits - value->is_signed;
    return (pvi_value_field){
        .value = (uint8_t)number,
        .magnitude_bits =
            (uint8_t)pvi_min(magnitude_bits, compares_signed && record->lane_bytes < 8 ? 31 : 32),
        .low_place = (int8_t)(!value->is_signed      ? PVI_LOW_IS_ZERO
                              : record->is_symmetric ? value->field[value->field_count - 1].shift
                                                     : PVI_LOW_IS_LEAST)};
}

static void insert_field(pvi_plain_record_args *args, pvi_value_field added) {
    pvi_value_field *fields = args->table.encoding.field;
    uint32_t place = args->entry_count++;
    for (; place > 0 && fields[place - 1].field.first > added.field.first; place--) {
        fields[place] = fields[place - 1];
    }
    fields[place] = added;
}

static void index_fields(pvi_plain_record_args *args) {
    const pvi_value_field *fields = args->table.encoding.field;
    for (uint32_t number = 0, byte = 0; number < args->entry_count; number++) {
        args->last_field_byte = (fields[number].field.first + fields[number].field.bits - 1U) / 8;
        for (; byte <= args->last_field_byte; byte++) {
            args->table.encoding.first_field[byte] = (uint8_t)number;
        }
    }
    args->table_words =
        (uint32_t)(((const uint8_t *)&fields[args->entry_count] - (const uint8_t *)&args->table) /
                   4);
}

bool pvi_set_encoding_table(pvi_plain_record_args *args, const pvi_plan *plan) {
    const pvi_record *record = plan->record;
    const pvi_conversion *conv = &plan->conv;
    const bool converts = !only_narrows(plan);
    const int dropped = converts ? 0 : -conv->shift;
    /* Lanes that only hold codes, as those of a split plan do, have no range. */
    const bool is_kept = conv->action == PVI_KEEP_BITS && !record->is_mixed;
    args->saturates = converts ? record->is_mixed : dropped == 0 && !is_kept;
    args->has_signs = converts ? record->has_signed_lanes : conv->from.family == PVI_SIGNED;
    args->skips_limits = record->skips_limits;
    args->has_gaps = record->has_gaps;
    args->record_length = pvi_make_divisor(record->length);
    args->record_bytes = pvi_make_divisor(record->bytes);
    for (int k = 0; k < record->length; k++) {
        pvi_value_field entry = describe_value(record, k, args->has_signs);
        for (int i = 0; i < record->value[k].field_count; i++) {
            entry.field = record->value[k].field[i];
            entry.field.shift = (uint8_t)(entry.field.shift + dropped);
            entry.counts = i == 0;
            insert_field(args, entry);
        }
    }
    index_fields(args);
    return converts;
}
