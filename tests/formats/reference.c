/* Prints the manual's page on formats, with its two tables made anew from the library's:
 * format_reference PAGE. A test compares the result with the page. */
#include "formats/find.h"

#include <stdio.h>

/* ---- Plain records ---- */

static void print_drawing(const pvi_record *record) {
    char letter[8 * PVI_MAX_RECORD_BYTES];
    memset(letter, '.', sizeof letter);
    for (int k = 0; k < record->length; k++) {
        const pvi_record_value *value = &record->value[k];
        for (int i = 0; i < value->field_count; i++) {
            memset(letter + value->field[i].first, (i + 1 < value->field_count ? 'A' : 'a') + k,
                   value->field[i].bits);
        }
    }
    for (int byte = 0; byte < record->bytes; byte++) {
        for (int bit = 7; bit >= 0; bit--) {
            putchar(letter[8 * byte + bit]);
        }
        putchar(byte + 1 == record->bytes || byte % 8 == 7 ? '\n' : ' ');
    }
}

static void print_plain(const pvi_named_format *format, const pvi_record *record) {
    const pvi_format_levels *levels = &format->levels;
    print_drawing(record);
    if (levels->listed) {
        for (int code = 0; code < 1 << record->value[0].bits; code++) {
            printf("%s%.7g", code ? ", " : "value = {", levels->listed[code]);
        }
        puts("}[code]");
    } else if (levels->gain != 0) {
        printf("value = (code - %g) / %g\n", levels->zero, levels->gain);
    } else if (record->law == PVI_MU_LAW) {
        puts("seeemmmm = code ^ 0x7F; value = (s ? 1 : -1) * (((8 * m + 132) << e) - 132)");
    } else if (record->law == PVI_A_LAW) {
        puts(
            "seeemmmm = code ^ 0x55; value = (s ? 1 : -1) * (e ? (8 * m + 132) << e : 16 * m + 8)");
    } else {
        puts(format->record);
    }
}

/* ---- Scaled records ---- */

/* So many bits of a numbered integer, from `shift` up. One with no bits stands for a whole number.
 */
typedef struct piece {
    char letter;
    int number;
    int shift;
    int bits;
} piece;

/* The piece that starts at each bit of a byte, if any. */
typedef struct byte_pieces {
    piece at[8];
} byte_pieces;

static void place_planes(byte_pieces *bytes, const pvi_planes *planes, char letter, int number,
                         uint32_t strip, uint32_t place) {
    const pvi_plane *both[] = {&planes->low, &planes->high};
    for (int i = 0; i < 2 && both[i]->bits != 0; i++) {
        const uint32_t bit = pvi_plane_bit(both[i], strip) + place * both[i]->stride;
        bytes[bit / 8].at[bit % 8] = (piece){letter, number, i * planes->low.bits, both[i]->bits};
    }
}

static int strips_per_scale(const pvi_scaled_layout *layout) {
    return layout->inner_scale.low.step[0] == 0 ? 2 : 1;
}

static void place_all(byte_pieces *bytes, const pvi_record *record) {
    const pvi_scaled_layout *layout = &record->scaled;
    for (uint32_t k = 0; k < record->length; k++) {
        const uint32_t strip = k / PVI_STRIP_CODES;
        const int inner = (int)strip / strips_per_scale(layout);
        place_planes(bytes, &layout->code, 'q', (int)k, strip, k % PVI_STRIP_CODES);
        place_planes(bytes, &layout->inner_scale, 's', inner, strip, 0);
        place_planes(bytes, &layout->inner_minimum, 'n', inner, strip, 0);
    }
    const bool is_power = layout->rule == PVI_POWER_OF_TWO;
    for (int i = 0; i < 2; i++) {
        bytes[layout->scale_byte + (is_power ? 0 : i)].at[0].letter = is_power ? 'e' : 'd';
        if (layout->offset_byte) {
            bytes[layout->offset_byte + i].at[0].letter = 'm';
        }
    }
}

static bool follows(const byte_pieces *next, const byte_pieces *before) {
    bool does = true;
    for (int bit = 0; bit < 8; bit++) {
        const piece a = before->at[bit];
        const piece b = next->at[bit];
        does &= a.letter == b.letter && a.shift == b.shift && a.bits == b.bits &&
                b.number == a.number + (a.bits != 0);
    }
    return does;
}

static void print_range(const char *before, int first, int last) {
    printf(first == last ? "%s%d" : "%s%d-%d", before, first, last);
}

static void print_bytes(const byte_pieces *pieces, int first, int count) {
    char range[32];
    (void)snprintf(range, sizeof range, count > 1 ? "%d-%d" : "%d", first, first + count - 1);
    printf("%-7s", range);
    for (int bit = 7; bit >= 0; bit--) {
        const piece one = pieces->at[bit];
        if (one.letter) {
            printf(" %c", one.letter);
        }
        if (one.bits) {
            print_range("[", one.number, one.number + count - 1);
            print_range("]:", one.shift + one.bits - 1, one.shift);
        }
    }
    putchar('\n');
}

static void print_integer(const char *name, const pvi_planes *planes) {
    if (planes->zero != 0) {
        printf("(%s - %d)", name, planes->zero);
    } else {
        printf(planes->low.bits == 8 ? "(int8_t)%s" : "%s", name);
    }
}

static void print_formula(const pvi_scaled_layout *layout) {
    const int share = PVI_STRIP_CODES * strips_per_scale(layout);
    printf("value[i] = %s * ", layout->rule == PVI_POWER_OF_TWO ? "2^(e - 128)" : "d");
    if (pvi_has_inner_scales(layout)) {
        print_integer(share == PVI_STRIP_CODES ? "s[i / 16]" : "s[i / 32]", &layout->inner_scale);
        printf(" * ");
    }
    print_integer(layout->has_levels ? "level[q[i]]" : "q[i]", &layout->code);
    if (layout->offset_byte) {
        printf(pvi_has_inner_scales(layout) ? " - m * n[i / %d]" : " + m", share);
    }
    for (int code = 0; layout->has_levels && code < PVI_SCALED_LEVELS; code++) {
        printf("%s%d", code ? ", " : "\nlevel = ", layout->levels[code]);
    }
    putchar('\n');
}

static void print_scaled(const pvi_record *record) {
    static byte_pieces bytes[PVI_MAX_RECORD_BYTES];
    memset(bytes, 0, sizeof bytes);
    place_all(bytes, record);
    for (int first = 0, end = 1; first < record->bytes; first = end++) {
        while (end < record->bytes && follows(&bytes[end], &bytes[end - 1])) {
            end++;
        }
        print_bytes(&bytes[first], first, end - first);
    }
    print_formula(&record->scaled);
}

/* ---- The page ---- */

static void print_table(bool is_scaled) {
    for (int i = 0; i < pvi_named_format_count; i++) {
        const pvi_named_format *format;
        pvi_record record;
        if (pvi_find_format(&format, &record, pvi_named_formats[i].name) != PV_OK ||
            record.is_scaled != is_scaled) {
            continue;
        }
        printf("### %s\n\n%s. %d value%s in %d byte%s%s.\n\n```text\n", format->name,
               format->summary, record.length, record.length == 1 ? "" : "s", record.bytes,
               record.bytes == 1 ? "" : "s", pvi_format_encodes(format) ? "" : "; decoding only");
        is_scaled ? print_scaled(&record) : print_plain(format, &record);
        puts("```\n");
    }
}

int main(int argc, char **argv) {
    FILE *page = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!page) {
        (void)fputs("usage: format_reference docs/formats.md\n", stderr);
        return 2;
    }
    char line[1024];
    bool is_in_table = false;
    while (fgets(line, sizeof line, page)) {
        is_in_table &= strcmp(line, "<!-- end -->\n") != 0;
        (void)fputs(is_in_table ? "" : line, stdout);
        if (strstr(line, "<!-- table: ") == line) {
            is_in_table = true;
            print_table(strstr(line, "scaled") != NULL);
        }
    }
    return fclose(page) != 0;
}
