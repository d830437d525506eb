#include "formats/record_text.h"

#include "base/error.h"

#include <strings.h>

static const char keyword[] = "record";

enum {
    MAX_DIGITS = 9
};

typedef struct parser {
    const char *next;
    pvi_record *record;
    int named_count;
    uint64_t named[PVI_MAX_RECORD_BYTES / 8]; /* A bit for each bit of the record. */
} parser;

static char peek(parser *p) {
    while (*p->next == ' ' || *p->next == '\t') {
        p->next++;
    }
    return *p->next;
}

static bool take(parser *p, char wanted) {
    const bool found = peek(p) == wanted;
    p->next += found;
    return found;
}

static pv_status refuse_text(const parser *p, const char *expected) {
    if (*p->next == '\0') {
        return PVI_FAIL(PV_ERR_TYPE,
                        "the record ends where it needs %s; one looks like record:2:u0-4,i5-7+8-15",
                        expected);
    }
    return PVI_FAIL(PV_ERR_TYPE,
                    "the record has \"%.16s\" where it needs %s; one looks like "
                    "record:2:u0-4,i5-7+8-15",
                    p->next, expected);
}

static pv_status expect(parser *p, char wanted, const char *expected) {
    return take(p, wanted) ? PV_OK : refuse_text(p, expected);
}

static pv_status read_number(parser *p, int *number, const char *expected) {
    int digits = 0;
    (void)peek(p);
    for (*number = 0; p->next[digits] >= '0' && p->next[digits] <= '9'; digits++) {
        if (digits == MAX_DIGITS) {
            return refuse_text(p, "a smaller number");
        }
        *number = *number * 10 + (p->next[digits] - '0');
    }
    p->next += digits;
    return digits > 0 ? PV_OK : refuse_text(p, expected);
}

static pv_status check_range(const parser *p, int first, int last) {
    const int number = p->record->length;
    if (first > last) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "value %d of the record has the range %d-%d; put the lower bit first",
                        number, first, last);
    }
    if (last >= 8 * p->record->bytes) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "value %d of the record names bit %d, but its bytes end at bit %d", number,
                        last, 8 * p->record->bytes - 1);
    }
    if (p->record->value[number].bits + last - first >= PVI_MAX_VALUE_BITS) {
        return PVI_FAIL(PV_ERR_TYPE, "value %d of the record has more than %d bits", number,
                        PVI_MAX_VALUE_BITS);
    }
    return PV_OK;
}

/* Appends a range below the bits that the value has. */
static pv_status read_range(parser *p, pvi_record_value *value) {
    int first = 0;
    int last = 0;
    PVI_TRY(read_number(p, &first, "the first bit of a range"));
    PVI_TRY(expect(p, '-', "the - of a range, which for one bit is like 5-5"));
    PVI_TRY(read_number(p, &last, "the last bit of a range"));
    PVI_TRY(check_range(p, first, last));
    for (int bit = first; bit <= last; bit++) {
        if (p->named[bit / 64] >> bit % 64 & 1) {
            return PVI_FAIL(PV_ERR_TYPE,
                            "the record names bit %d twice, the second time in value %d", bit,
                            p->record->length);
        }
        p->named[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    const int bits = last - first + 1;
    const bool continues =
        value->field_count > 0 && value->field[value->field_count - 1].first == last + 1;
    value->field_count += !continues;
    pvi_field *field = &value->field[value->field_count - 1];
    field->first = (uint16_t)first;
    field->bits = (uint8_t)(field->bits + bits);
    value->bits = (uint8_t)(value->bits + bits);
    p->named_count += bits;
    return PV_OK;
}

static pv_status read_value(parser *p) {
    const int number = p->record->length;
    if (number == PVI_MAX_RECORD_VALUES) {
        return PVI_FAIL(PV_ERR_TYPE, "the record has more than %d values", PVI_MAX_RECORD_VALUES);
    }
    pvi_record_value *value = &p->record->value[number];
    *value = (pvi_record_value){.is_signed = take(p, 'i') || take(p, 'I')};
    if (!value->is_signed && !take(p, 'u')) {
        PVI_TRY(expect(p, 'U', "a value, which starts with u or i"));
    }
    int ranges = 0;
    do {
        if (ranges++ == PVI_MAX_VALUE_FIELDS) {
            return PVI_FAIL(PV_ERR_TYPE, "value %d of the record has more than %d ranges", number,
                            PVI_MAX_VALUE_FIELDS);
        }
        PVI_TRY(read_range(p, value));
    } while (take(p, '+'));
    if (value->is_signed && value->bits < 2) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "value %d of the record is signed, and so needs at least 2 bits", number);
    }
    for (int i = value->field_count - 2; i >= 0; i--) {
        value->field[i].shift = (uint8_t)(value->field[i + 1].shift + value->field[i + 1].bits);
    }
    p->record->length++;
    return PV_OK;
}

bool pvi_is_record_text(const char *text) {
    return strncasecmp(text, keyword, sizeof keyword - 1) == 0;
}

pv_status pvi_parse_record(pvi_record *record, const char *text) {
    parser p = {.next = text + sizeof keyword - 1, .record = record};
    int bytes = 0;
    memset(record, 0, offsetof(pvi_record, value));
    PVI_TRY(expect(&p, ':', "a colon"));
    PVI_TRY(read_number(&p, &bytes, "its size in bytes"));
    if (bytes < 1 || bytes > PVI_MAX_RECORD_BYTES) {
        return PVI_FAIL(PV_ERR_TYPE, "the record has %d bytes; it must have 1 to %d", bytes,
                        PVI_MAX_RECORD_BYTES);
    }
    record->bytes = (uint16_t)bytes;
    PVI_TRY(expect(&p, ':', "a colon"));
    do {
        PVI_TRY(read_value(&p));
    } while (take(&p, ','));
    record->has_gaps = p.named_count < 8 * bytes;
    return peek(&p) == '\0' ? PV_OK : refuse_text(&p, "a comma, a + or its end");
}
