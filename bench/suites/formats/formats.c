/* Every named format and some random records, decoded and encoded. The values have the format's own
 * type, and GGUF's are also decoded to f16. The seed draws the records, the rows and their padding.
 */
#include "harness/dense_copy.h"
#include "harness/random.h"
#include "harness/report.h"
#include "suites/formats/format_job.h"
#include "suites/suites.h"

enum {
    MOST_NAMES = 64,
    RECORDS = 24,
    FORMATS = MOST_NAMES + RECORDS,
    TEXT_SIZE = 2048,
    MOST_RANGES = 128
};

/* Cuts a record of 2 to 40 bytes into ranges, of which a tenth are spare. Ranges are swapped with
 * near ones, and a value has one, two or three. */
static void draw_record(char *text, uint64_t *state) {
    const int bytes = (int)random_log_uniform(state, 2, 40);
    const int widest = 8 << random_below(state, 3);
    const double signed_share = (double)random_below(state, 3) / 2;
    int first[MOST_RANGES] = {0};
    int bits[MOST_RANGES] = {0};
    int count = 0;
    for (int bit = 0, length = 0; bit < 8 * bytes && count < MOST_RANGES; bit += length) {
        length = (int)min_i64(2 + random_below(state, widest * 3 / 4), 8 * bytes - bit);
        if (count == 0 || (length > 1 && !random_chance(state, 0.1))) {
            const int place = count - (int)random_below(state, min_i64(count, 3) + 1);
            first[count] = first[place];
            bits[count++] = bits[place];
            first[place] = bit;
            bits[place] = length;
        }
    }
    char *end = text + sprintf(text, "record:%d", bytes);
    for (int value = 0, next = 0; value < 64 && next < count; value++) {
        const bool is_signed = random_chance(state, signed_share);
        end += sprintf(end, "%c%c", value ? ',' : ':', is_signed ? 'i' : 'u');
        int width = 0;
        for (int ranges = 0;
             ranges == 0 || (ranges < 3 && next < count && width + bits[next] < widest &&
                             random_chance(state, 0.4));
             ranges++, width += bits[next++]) {
            end += sprintf(end, "%s%d-%d", ranges ? "+" : "", first[next],
                           first[next] + bits[next] - 1);
        }
    }
}

/* Returns NULL for a number past the last name. */
static const char *format_of(int item, char *text, const settings *options) {
    const int number = item % FORMATS;
    if (number < MOST_NAMES) {
        return pv_format_name(number);
    }
    uint64_t state = (uint64_t)options->seed << 32 | (uint64_t)number;
    draw_record(text, &state);
    return text;
}

static job_spec make(int item, pv_op op, const settings *options) {
    char text[TEXT_SIZE];
    const char *format = format_of(item, text, options);
    const bool to_half = item >= FORMATS;
    pv_format_info info;
    job_spec spec = {.op = op};
    if (!format || pv_format_describe(&info, format) != PV_OK ||
        (op == PV_OP_ENCODE && !(info.flags & PV_FORMAT_ENCODES)) ||
        (to_half && !(info.flags & PV_FORMAT_SCALED))) {
        return spec;
    }
    if (format == text) {
        snprintf(spec.name, sizeof spec.name, "record%02d", item - MOST_NAMES);
    } else {
        snprintf(spec.name, sizeof spec.name, "%.20s%s", format, to_half ? ":f16" : "");
    }
    uint64_t state = ~((uint64_t)options->seed << 32 | (uint64_t)item);
    array_spec *values = op == PV_OP_ENCODE ? &spec.src : &spec.dst;
    array_spec *bytes = op == PV_OP_ENCODE ? &spec.dst : &spec.src;
    values->dtype = to_half ? PV_F16 : info.dtype;
    bytes->dtype = PV_U8;
    const int64_t groups =
        16 * divide_up(random_log_uniform(&state, 1500, 12000), 16L * info.group_values);
    const bool is_padded = !(info.flags & PV_FORMAT_SCALED) && random_chance(&state, 0.5);
    bytes->pad_bytes = is_padded ? 64 - groups * info.group_bytes % 64 : 0;
    const int64_t row_bytes =
        groups * (info.group_bytes + info.group_values * pv_dtype_bits(values->dtype) / 8);
    spec.extent[0] = max_i64((int64_t)bytes_to_move(1e9, options) / row_bytes, 2);
    spec.extent[1] = groups * info.group_values;
    return spec;
}

static job_spec make_decoding(int item, const settings *options) {
    return make(item, PV_OP_DECODE, options);
}

static job_spec make_encoding(int item, const settings *options) {
    return make(item, PV_OP_ENCODE, options);
}

static bool measure(result *out, const settings *options) {
    char text[TEXT_SIZE];
    const char *format = format_of(out->number, text, options);
    snprintf(out->note, sizeof out->note, "%.100s", format == text ? text : "");
    return measure_format(out, format, options);
}

static void summarize_decoding(const result *results, int count, const settings *options) {
    print_worst(results, count, 5, false);
    print_spread(results, count, result_ratio, options->on_gpu ? 0 : 0.8,
                 options->compiled ? 0.85
                 : options->on_gpu ? 0
                                   : 0.5);
}

static void summarize_encoding(const result *results, int count, const settings *options) {
    print_worst(results, count, 5, false);
    print_spread(results, count, result_ratio, 0,
                 options->compiled ? 0.75
                 : options->on_gpu ? 0
                                   : 0.35);
}

const suite decode_suite = {.name = "decode",
                            .baseline = "a dense copy",
                            .count = FORMATS + MOST_NAMES,
                            .is_sweep = true,
                            .make = make_decoding,
                            .measure = measure,
                            .summarize = summarize_decoding};

const suite encode_suite = {.name = "encode",
                            .baseline = "a dense copy",
                            .count = FORMATS,
                            .is_sweep = true,
                            .make = make_encoding,
                            .measure = measure,
                            .summarize = summarize_encoding};
