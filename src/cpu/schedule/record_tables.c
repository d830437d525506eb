#include "cpu/schedule/record_tables.h"

/* ---- Shuffles ---- */

static void begin_map(pvi_bit_map *map, const pvi_record *record, int lane_bytes, bool encodes) {
    map->in_bytes = encodes ? lane_bytes : record->bytes;
    map->out_bytes = encodes ? record->bytes : lane_bytes;
    map->count = 0;
}

static void add_span(pvi_bit_map *map, uint32_t record_bit, int lane_bit, int bits, bool encodes) {
    map->span[map->count++] =
        encodes ? (pvi_bit_span){(uint16_t)lane_bit, (uint16_t)record_bit, (uint16_t)bits, 0}
                : (pvi_bit_span){(uint16_t)record_bit, (uint16_t)lane_bit, (uint16_t)bits, 0};
}

static void map_fields(pvi_bit_map *map, const pvi_record *record, bool encodes) {
    begin_map(map, record, record->length * record->lane_bytes, encodes);
    for (int k = 0; k < record->length; k++) {
        const pvi_record_value *value = &record->value[k];
        for (const pvi_field *field = value->field; field < value->field + value->field_count;
             field++) {
            add_span(map, field->first, 8 * k * record->lane_bytes + field->shift, field->bits,
                     encodes);
            if (!encodes && record->is_mixed && value->is_signed && field == value->field) {
                map->span[map->count - 1].extension =
                    (uint16_t)(8 * record->lane_bytes - value->bits);
            }
        }
    }
}

/* Maps the low plane. The kernel that makes the codes gathers a high one. */
static void map_codes(pvi_bit_map *map, const pvi_record *record) {
    const pvi_plane *low = &record->scaled.code.low;
    begin_map(map, record, record->length, true);
    for (uint32_t k = 0; k < record->length; k++) {
        add_span(map, pvi_plane_bit(low, k / PVI_STRIP_CODES) + k % PVI_STRIP_CODES * low->stride,
                 8 * (int)k, low->bits, true);
    }
}

/* Maps each inner scale, and then any minimum, to a byte. */
static void map_inner(pvi_bit_map *map, const pvi_record *record) {
    const pvi_scaled_layout *layout = &record->scaled;
    const int count = layout->offset_byte ? 2 * PVI_MAX_STRIPS : PVI_MAX_STRIPS;
    begin_map(map, record, count, false);
    for (int k = 0; k < count; k++) {
        const pvi_planes *of = k < PVI_MAX_STRIPS ? &layout->inner_scale : &layout->inner_minimum;
        const uint32_t strip = (uint32_t)k % PVI_MAX_STRIPS;
        add_span(map, pvi_plane_bit(&of->low, strip), 8 * k, of->low.bits, false);
        if (of->high.bits != 0) {
            add_span(map, pvi_plane_bit(&of->high, strip), 8 * k + of->low.bits, of->high.bits,
                     false);
        }
    }
}

static void make_shuffle(pvi_record_tables *tables) {
    const pvi_record *record = &tables->record;
    pvi_bit_map map;
    if (!record->is_scaled) {
        map_fields(&map, record, tables->encodes);
    } else if (tables->encodes) {
        map_codes(&map, record);
    } else if (pvi_has_inner_scales(&record->scaled)) {
        map_inner(&map, record);
    } else {
        return;
    }
    pvi_make_bit_shuffle(&tables->shuffle, tables->moves, &map);
    tables->shuffle.law = tables->encodes ? PVI_LINEAR : record->law;
}

static void make_strips(pvi_strip_table *strips, const pvi_record *record) {
    const pvi_planes *code = &record->scaled.code;
    for (uint32_t strip = 0; strip < PVI_MAX_STRIPS; strip++) {
        const int low = (int)pvi_plane_bit(&code->low, strip);
        const int high = (int)pvi_plane_bit(&code->high, strip);
        strips->low_byte[strip] = (uint8_t)(low / 8);
        strips->high_byte[strip] = (uint8_t)(high / 8);
        strips->low_shift[strip] = record->scaled.has_levels ? low % 8 : PVI_CODE_PLACE - low % 8;
        strips->high_shift[strip] = PVI_CODE_PLACE + code->low.bits - high % 8;
    }
}

/* ---- Patterns ---- */

/* Completes a pattern whose first `size` bytes are set. */
static void repeat(pvi_repeating *pattern, int size) {
#ifdef __clang_analyzer__
    __builtin_assume(size > 0); /* No record is empty. */
#endif
    pattern->period = (int32_t)pvi_round_up(PVI_LINE_BYTES, size);
    for (int i = size; i < pattern->period + PVI_LINE_BYTES; i++) {
        pattern->bytes[i] = pattern->bytes[i - size];
    }
}

static void set_lane(pvi_repeating *pattern, const pvi_record *record, int lane, uint64_t bits) {
    memcpy(pattern->bytes + (size_t)lane * record->lane_bytes, &bits, record->lane_bytes);
}

static void make_bounds(pvi_lane_bounds *bounds, const pvi_record *record) {
    const uint64_t flip = (uint64_t)record->has_signed_lanes << (8 * record->lane_bytes - 1);
    for (int k = 0; k < record->length; k++) {
        set_lane(&bounds->low, record, k,
                 (uint64_t)pvi_value_low(record, &record->value[k]) ^ flip);
        set_lane(&bounds->high, record, k, (uint64_t)pvi_value_high(&record->value[k]) ^ flip);
    }
    bounds->is_signed = record->has_signed_lanes;
    repeat(&bounds->low, record->length * record->lane_bytes);
    repeat(&bounds->high, record->length * record->lane_bytes);
}

void pvi_find_gaps(uint8_t *gaps, const pvi_record *record, int count) {
    memset(gaps, 0xff, record->bytes);
    for (const pvi_record_value *value = record->value; value < record->value + count; value++) {
        for (int i = 0; i < value->field_count; i++) {
            const pvi_field field = value->field[i];
            uint8_t *byte = gaps + field.first / 8;
            for (uint64_t bits = pvi_mask(field.bits) << field.first % 8; bits != 0; bits >>= 8) {
                *byte++ &= (uint8_t)~bits;
            }
        }
    }
}

/* It is not inlined, so that finding kept tables takes little stack. */
__attribute__((noinline)) static void make_tables(pvi_record_tables *tables,
                                                  const pvi_record *record, bool encodes) {
    memcpy(&tables->record, record, pvi_record_size(record));
    tables->encodes = encodes;
    make_shuffle(tables);
    if (encodes && record->is_mixed) {
        make_bounds(&tables->bounds, record);
    } else if (!encodes && record->is_scaled) {
        make_strips(&tables->strips, record);
    }
    if (encodes && record->has_gaps) {
        pvi_find_gaps(tables->gaps.bytes, record, record->length);
        repeat(&tables->gaps, record->bytes);
    }
}

/* ---- The cache ---- */

static bool holds(const pvi_record_tables *tables, const pvi_record *record, bool encodes) {
    return tables->encodes == encodes &&
           memcmp(&tables->record, record, pvi_record_size(record)) == 0;
}

const pvi_record_tables *pvi_record_tables_for(pvi_record_cache *cache, const pvi_record *record,
                                               bool encodes) {
    int place = 0;
    while (place < cache->count && !holds(&cache->tables[cache->order[place]], record, encodes)) {
        place++;
    }
    if (place == cache->count) {
        if (place < PVI_KEPT_RECORDS) {
            cache->order[cache->count++] = (uint8_t)place;
        } else {
            place--;
        }
        make_tables(&cache->tables[cache->order[place]], record, encodes);
    }
    const uint8_t found = cache->order[place];
    for (; place > 0; place--) {
        cache->order[place] = cache->order[place - 1];
    }
    cache->order[0] = found;
    return &cache->tables[found];
}
