/* Parses the values of options: lists, lengths, sizes, numbers, levels and choices. */
#include "cli/args/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    int64_t least;
    const char *whole_axis; /* the word for WHOLE_AXIS, if the list has one */
    const char *wanted;
} list_kinds[] = {
    [LIST_OF_EXTENTS] = {-1, NULL, "extents, such as 1080,1920 or -1,4096"},
    [LIST_OF_LENGTHS] = {-MAX_BITS, NULL, "whole bytes or bits, such as 2048 or 256,4,10bit"},
    [LIST_OF_AXES] = {0, NULL, "axes counted from 0, such as 2,0,1"},
    [LIST_OF_BLOCKS] = {1, "all", "a size of 1 or more for each axis, such as 1,32 or 1,all"},
    [LIST_OF_INDICES] = {0, ":", "an index or a colon for each axis, such as 0,:,:"},
};

static void skip_spaces(const char **text) {
    *text += strspn(*text, " \t\r\n");
}

/* Steps over `token`, in any letter case, if it comes next. */
static bool take(const char **text, const char *token) {
    skip_spaces(text);
    const bool found = strncasecmp(*text, token, strlen(token)) == 0;
    *text += found ? strlen(token) : 0;
    return found;
}

static bool at_end(const char *text) {
    skip_spaces(&text);
    return *text == '\0';
}

static int digit_at(const char *text, int base) {
    static const char digits[] = "0123456789abcdef";
    const char *found = memchr(digits, tolower((unsigned char)*text), (size_t)base);
    /* The b of "0x14bit" is no digit. */
    return found && strncasecmp(text, "bit", 3) != 0 ? (int)(found - digits) : -1;
}

/* Scans a decimal number, or a hexadecimal one after 0x. A leading zero does not mean octal. */
static bool scan_unsigned(const char **text, uint64_t most, uint64_t *value) {
    const int base = take(text, "0x") ? 16 : 10;
    const char *first = *text;
    *value = 0;
    for (int digit; (digit = digit_at(*text, base)) >= 0; ++*text) {
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value) || *value > most) {
            return false;
        }
    }
    return *text != first;
}

static bool scan_signed(const char **text, int64_t *value) {
    const bool negative = take(text, "-");
    uint64_t magnitude;
    if (!negative) {
        (void)take(text, "+");
    }
    const bool found = scan_unsigned(text, MAX_BITS - 1, &magnitude);
    *value = found ? (negative ? -1 : 1) * (int64_t)magnitude : 0;
    return found;
}

static bool scan_real(const char **text, double *value) {
    char *end;
    *value = strtod(*text, &end);
    const bool found = end != *text;
    *text = end;
    return found;
}

/* Steps over K, M or G and what may follow it, and returns the power of two that it stands for. */
static int take_multiple(const char **text) {
    static const char *const units[] = {"K", "M", "G"};
    for (int unit = 0; unit < 3; unit++) {
        if (take(text, units[unit])) {
            (void)take(text, "iB");
            return 10 * (unit + 1);
        }
    }
    return 0;
}

static bool scan_length(const char **text, int64_t *bits) {
    if (!scan_signed(text, bits)) {
        return false;
    }
    if (take(text, "bits") || take(text, "bit")) {
        return true;
    }
    const int shift = take(text, "bytes") || take(text, "byte") ? 0 : take_multiple(text);
    const int64_t magnitude = capped_product(llabs(*bits), 8L << shift);
    *bits = *bits < 0 ? -magnitude : magnitude;
    return magnitude < MAX_BITS;
}

static bool scan_item(const char **text, list_kind kind, int64_t *value) {
    if (list_kinds[kind].whole_axis && take(text, list_kinds[kind].whole_axis)) {
        *value = WHOLE_AXIS;
        return true;
    }
    return (kind == LIST_OF_LENGTHS ? scan_length(text, value) : scan_signed(text, value)) &&
           *value >= list_kinds[kind].least;
}

/* A list pasted from Python comes in brackets. Returns the one that must close it. */
static const char *open_list(const char **text) {
    if (take(text, "(")) {
        return ")";
    }
    return take(text, "[") ? "]" : "";
}

static bool list_ends(const char *text, const char *closer) {
    return take(&text, closer) && at_end(text);
}

static bool take_separator(const char **text, bool takes_times) {
    const char *before = *text;
    if (take(text, ",") || (takes_times && (take(text, "x") || take(text, "\xc3\x97")))) {
        return true;
    }
    return *text != before; /* spaces alone */
}

outcome parse_list(axis_list *list, list_kind kind, const char *option, const char *text) {
    const char *rest = text;
    const char *closer = open_list(&rest);
    const bool takes_times = kind == LIST_OF_EXTENTS || kind == LIST_OF_BLOCKS;
    bool good = !at_end(text);
    *list = (axis_list){.given = true};
    while (good && !list_ends(rest, closer)) {
        if (list->count == PV_MAX_RANK) {
            return MISUSE("%s is '%s', but an array has at most %d axes", option, text,
                          PV_MAX_RANK);
        }
        good = scan_item(&rest, kind, &list->value[list->count++]) &&
               (list_ends(rest, closer) || take_separator(&rest, takes_times));
    }
    /* Python ends a tuple of one with a comma. Anywhere else, a value is missing. */
    good = good && (closer[0] != '\0' || !strchr(",xX", text[strlen(text) - 1]));
    return good ? DONE : MISUSE("%s is '%s'; it takes %s", option, text, list_kinds[kind].wanted);
}

static int64_t scan_end(const char **text) {
    const char *rest = *text;
    int64_t value;
    if (!scan_signed(&rest, &value)) {
        return OPEN_END;
    }
    *text = rest;
    return value;
}

static bool scan_range(const char **text, axis_range *range) {
    *range = (axis_range){scan_end(text), OPEN_END, 1};
    if (!take(text, ":")) {
        if (range->start == OPEN_END) {
            return false;
        }
        range->stop = range->start == -1 ? OPEN_END : range->start + 1;
        return true;
    }
    range->stop = scan_end(text);
    const int64_t step = take(text, ":") ? scan_end(text) : OPEN_END;
    range->step = step == OPEN_END ? 1 : step;
    return step != 0;
}

outcome parse_ranges(range_list *list, const char *option, const char *text) {
    const char *rest = text;
    const char *closer = open_list(&rest);
    bool has_ellipsis = false;
    bool good;
    *list = (range_list){.given = true};
    do {
        if (take(&rest, "...")) {
            good = !has_ellipsis;
            has_ellipsis = true;
        } else {
            good = list->count < PV_MAX_RANK && scan_range(&rest, &list->range[list->count++]);
            list->leading += !has_ellipsis;
        }
    } while (good && take(&rest, ","));
    return good && list_ends(rest, closer)
               ? DONE
               : MISUSE("%s is '%s'; it takes start:stop:step for each axis, as NumPy does, such "
                        "as 0:4,:,::2",
                        option, text);
}

outcome parse_length(int64_t *bits, const char *option, const char *text) {
    const char *rest = text;
    return scan_length(&rest, bits) && *bits >= 0 && at_end(rest)
               ? DONE
               : MISUSE("%s is '%s'; it takes 0 or more bytes or bits, such as 32, 0x20 or 6bit",
                        option, text);
}

outcome parse_count(uint64_t *count, uint64_t most, const char *option, const char *text) {
    const char *rest = text;
    return scan_unsigned(&rest, most, count) && at_end(rest)
               ? DONE
               : MISUSE("%s is '%s'; it takes a whole number from 0 to %" PRIu64, option, text,
                        most);
}

outcome parse_size(int64_t *bytes, const char *option, const char *text) {
    const char *rest = text;
    double size;
    const bool good = scan_real(&rest, &size);
    size = ldexp(size, take_multiple(&rest));
    (void)take(&rest, "B");
    if (!good || !at_end(rest) || !(size >= 1024 && size <= 0x1p40)) {
        return MISUSE("%s is '%s'; it takes a size from 1K to 1024G, such as 512M", option, text);
    }
    *bytes = (int64_t)size;
    return DONE;
}

bool read_real(double *value, const char *text) {
    double divisor = 1;
    const bool good = scan_real(&text, value) && (!take(&text, "/") || scan_real(&text, &divisor));
    if (!good || !at_end(text) || divisor == 0) {
        return false;
    }
    *value /= divisor;
    return true;
}

bool read_whole(whole_number *value, const char *text) {
    const bool negative = take(&text, "-");
    uint64_t magnitude;
    if (!negative) {
        (void)take(&text, "+");
    }
    *value = (whole_number){0};
    if (!scan_unsigned(&text, negative ? (uint64_t)INT64_MIN : UINT64_MAX, &magnitude)) {
        return false;
    }
    /* Headers often write a whole number with a point and zeros. */
    text += *text == '.' ? 1 + strspn(text + 1, "0") : 0;
    if (at_end(text)) {
        value->dtype = negative || magnitude <= INT64_MAX ? PV_I64 : PV_U64;
        value->bits = negative ? 0 - magnitude : magnitude;
    }
    return value->dtype != 0;
}

outcome parse_levels(float levels[MAX_LEVELS], int *count, const char *text) {
    const char *rest = text;
    const char *closer = open_list(&rest);
    *count = 0;
    do {
        double level;
        if (*count == MAX_LEVELS || !scan_real(&rest, &level) || !isfinite((float)level) ||
            !(list_ends(rest, closer) || take_separator(&rest, false))) {
            return MISUSE("--levels is '%s'; it takes a finite number for each code, at most %d, "
                          "such as -3,-1,1,3",
                          text, MAX_LEVELS);
        }
        levels[(*count)++] = (float)level;
    } while (!list_ends(rest, closer));
    return DONE;
}

outcome parse_choice(int *index, const char *choices, const char *option, const char *text) {
    *index = 0;
    for (const char *word = choices; *word != '\0'; ++*index) {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) {
            return DONE;
        }
        word += length + (word[length] == '|');
    }
    return MISUSE("%s is '%s'; it must be one of %s", option, text, choices);
}
