/* Runs the cases of number_cases.c. Each list repeats along padded rows, at every rotation, so that
 * each value comes both in the body of a row and last in its tail. */
#include "conformance/groups.h"
#include "conformance/number_cases.h"

#include "base/integers.h"
#include "base/large.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CODES = 16,
    ROWS = 2
};

typedef struct code_list {
    pv_dtype dtype;
    int count;
    uint64_t code[MAX_CODES];
    bool any_nan[MAX_CODES];
} code_list;

/* With the compiler's own conversions where there are some. The number is one that the type holds,
 * or for f32 the nearest. */
static uint64_t code_of_number(pv_dtype dtype, double number) {
    const int bits = pvt_code_bits(dtype);
    if (pv_dtype_is_integer(dtype)) {
        return pv_dtype_kind(dtype) == PV_KIND_INT && bits == 1
                   ? number > 0
                   : (uint64_t)(int64_t)number & pvi_mask(bits);
    }
    if (bits >= 32) {
        return bits == 32 ? pvi_f32_bits((float)number) : pvi_f64_bits(number);
    }
    const uint64_t code = pvt_code_of(dtype, number) + (isinf(number) != 0);
    assert_number(pvt_value_of(dtype, code), number);
    return code;
}

static void parse_bytes(code_list *list, const char *hex) {
    uint8_t bytes[MAX_CODES];
    const int64_t count = 8 * pvt_parse_hex(bytes, sizeof bytes, hex) / pvt_code_bits(list->dtype);
    assert_in_range(count, 1, MAX_CODES);
    pv_view view;
    assert_ok(pv_view_dense(&view, bytes, pv_dtype_component(list->dtype), PV_HOST, 1, &count));
    pvt_cursor at = {0};
    do {
        list->code[list->count++] = pvt_get(&view, &at);
    } while (pvt_advance(&at, &view));
}

static code_list parse_list(const char *type_name, const char *text) {
    code_list list = {0};
    assert_ok(pv_dtype_parse(&list.dtype, type_name));
    if (text[0] == '#') {
        parse_bytes(&list, text + 1);
        return list;
    }
    const bool as_codes = text[0] == '=';
    text += as_codes;
    for (char *end = NULL; *text != '\0' && list.count < MAX_CODES; text = end, list.count++) {
        if (as_codes) {
            list.code[list.count] = strtoull(text, &end, 16);
        } else {
            const double number = strtod(text, &end);
            list.code[list.count] = code_of_number(list.dtype, number);
            list.any_nan[list.count] = isnan(number);
        }
    }
    assert_string_equal(text, "");
    return list;
}

static pv_view parse_table(const char *text, pv_dtype from) {
    char name[PV_DTYPE_NAME_SIZE] = "";
    const size_t length = strcspn(text, " ");
    pv_dtype dtype;
    assert_ok(pv_dtype_parse(&dtype, memcpy(name, text, length)));
    const int64_t entries = (int64_t)1 << pvt_code_bits(from);
    const pv_view table = pvt_array(dtype, 1, &entries);
    const pv_view host = pvt_host_view(&table);
    memset(host.data, 0, (size_t)pvi_ceil_div(entries * pv_dtype_bits(dtype), 8));
    char *end = NULL;
    for (text += length; *text != '\0'; text = end) {
        const pvt_cursor at = {.index = {strtol(text, &end, 10)}};
        pvt_put(&host, &at, code_of_number(dtype, strtod(end + 1, &end)));
    }
    return table;
}

static pv_view padded_rows(pv_dtype dtype, int64_t length, pvt_buffer **buffer) {
    const int64_t row_bytes = pvi_ceil_div(length * pv_dtype_bits(dtype), 8);
    const int64_t pitch = pvi_round_up(row_bytes + 1, 64);
    *buffer = pvt_buffer_new(pvt_space(), ROWS * pitch, PVT_GUARD_END);
    return pvt_view(*buffer, dtype, 2, (const int64_t[]){ROWS, length},
                    (const int64_t[]){8 * pitch, pv_dtype_bits(dtype)}, 0);
}

/* The place in the lists of a component. Row 1 is one element ahead of row 0. */
static int place_of(const pvt_cursor *at, const code_list *list, int rotation) {
    const int parts = pv_dtype_is_complex(list->dtype) ? 2 : 1;
    return (int)(((at->index[0] + at->index[1] + rotation) * parts + at->part) % list->count);
}

/* Also puts the poison back, so that the padding can be checked with the rest. */
static bool check_and_erase(const pv_view *dst, const code_list *wanted, int rotation,
                            const pv_view *poison) {
    bool right = true;
    pvt_cursor at = {0};
    do {
        const int place = place_of(&at, wanted, rotation);
        const uint64_t code = pvt_get(dst, &at);
        if (right && code != wanted->code[place] &&
            !(wanted->any_nan[place] && isnan(pvt_value_of(dst->dtype, code)))) {
            print_error("value %d, at %" PRId64 " of %" PRId64 ", gave 0x%" PRIx64
                        ", not 0x%" PRIx64 "\n",
                        place, at.index[1], dst->extent[1], code, wanted->code[place]);
            right = false;
        }
        pvt_put(dst, &at, pvt_get(poison, &at));
    } while (pvt_advance(&at, dst));
    return right;
}

static bool passes_at_length(const pvt_number_case *test, const code_list *input,
                             const code_list *result, int64_t length) {
    pvt_buffer *buffers[3];
    const pv_view src = padded_rows(input->dtype, length, &buffers[0]);
    const pv_view dst = padded_rows(result->dtype, length, &buffers[1]);
    const pv_view untouched = padded_rows(result->dtype, length, &buffers[2]);
    const pv_view counter = pvt_array(PV_U64, 0, NULL);
    const pv_view host[] = {pvt_host_view(&src), pvt_host_view(&dst), pvt_host_view(&untouched)};
    pv_options opt = test->opt;
    opt.clipped = test->clipped ? &counter : NULL;
    const pv_view table = test->table ? parse_table(test->table, input->dtype) : counter;
    opt.table = test->table ? &table : NULL;
    uint64_t *count = pvt_bytes(&counter);
    uint64_t wanted_count = *count = 1000;
    bool right = true;
    for (int rotation = 0; right && rotation < input->count; rotation += ROWS) {
        pvt_cursor at = {0};
        do {
            const int place = place_of(&at, input, rotation);
            pvt_put(&host[0], &at, input->code[place]);
            wanted_count += test->clipped && test->clipped[place] == '1';
        } while (pvt_advance(&at, &src));
        assert_ok(pvt_run(test->op, &dst, &src, &opt));
        right = check_and_erase(&host[1], result, rotation, &host[2]);
    }
    if (*count != wanted_count) {
        print_error("the clipped count is %" PRIu64 ", not %" PRIu64 "\n", *count, wanted_count);
        return false;
    }
    if (memcmp(buffers[1]->host, buffers[2]->host, (size_t)buffers[1]->size_bytes) != 0) {
        print_error("padding was written\n");
        return false;
    }
    return right;
}

static void run_cases(int64_t length) {
    int failures = 0;
    for (int i = 0; i < pvt_number_case_count; i++) {
        const pvt_number_case *test = &pvt_number_cases[i];
        const code_list input = parse_list(test->from, test->input);
        const code_list result = parse_list(test->to, test->result);
        assert_int_equal(input.count, result.count);
        if (!passes_at_length(test, &input, &result, length)) {
            print_error("  in \"%s\": %s %s to %s %s\n", test->kind, test->from, test->input,
                        test->to, test->result);
            failures++;
        }
        pvt_release_buffers();
    }
    assert_int_equal(failures, 0);
}

static void numbers_in_short_rows(void **state) {
    (void)state;
    run_cases(67);
}

static void numbers_in_long_rows(void **state) {
    (void)state;
    pvi_treat_as_large(true);
    run_cases(1091);
    pvi_treat_as_large(false);
}

static void every_byte_survives_as_one_bit_samples(void **state) {
    (void)state;
    const int64_t count = 2048;
    const pv_view bits = pvt_array(PV_I1, 1, &count);
    const pv_view wide = pvt_array(PV_I8, 1, &count);
    const pv_view back = pvt_array(PV_I1, 1, &count);
    for (int byte = 0; byte < 256; byte++) {
        ((uint8_t *)pvt_bytes(&bits))[byte] = (uint8_t)byte;
    }
    assert_ok(pvt_run(PV_OP_UNPACK, &wide, &bits, NULL));
    assert_ok(pvt_run(PV_OP_PACK, &back, &wide, NULL));
    for (int i = 0; i < count; i++) {
        assert_int_equal(((uint8_t *)pvt_bytes(&wide))[i], i / 8 >> i % 8 & 1 ? 0x01 : 0xFF);
    }
    assert_memory_equal(pvt_bytes(&back), pvt_bytes(&bits), 256);
}

static void assert_fills(pv_dtype dtype, double value, const char *hex) {
    uint8_t period[16];
    const int64_t period_bytes = pvt_parse_hex(period, sizeof period, hex);
    const int64_t count = 67 * period_bytes * 8 / pv_dtype_bits(dtype);
    const pv_view dst = pvt_array(dtype, 1, &count);
    pvt_push();
    assert_ok(pv_fill(&dst, value, NULL));
    pvt_pull();
    for (int64_t i = 0; i < 67; i++) {
        assert_hex((uint8_t *)pvt_bytes(&dst) + i * period_bytes, hex);
    }
}

static void a_fill_converts_its_value(void **state) {
    (void)state;
    assert_fills(PV_U8, 2.5, "02");
    assert_fills(PV_I4, -200, "88");
    assert_fills(PV_I16, NAN, "00 00");
    assert_fills(PV_U12 | PV_BE, 0x123, "12 31 23");
    assert_fills(PV_BF16, 0x1.0100000001p0, "81 3F");
    assert_fills(PV_E5M2, INFINITY, "7B");
    assert_fills(PV_CI4, 3, "03");
    assert_fills(PV_CI1, -1, "AA");
    assert_fills(PV_CF32, -1.5, "00 00 C0 BF 00 00 00 00");
}

static void a_missing_value_counts_toward_no_scale(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_I16, 3, (const int16_t[]){12, -32768, -3});
    const pv_view dst = pvt_row(PV_E4M3FN, 3, NULL);
    const pv_view scale = pvt_array(PV_E8M0, 0, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale), .flags = PV_MISSING, .missing = -32768};
    pvt_push();
    assert_ok(pv_quantize_auto(&dst, &src, PV_METHOD_MX, &opt, NULL));
    pvt_pull();
    const uint8_t *codes = pvt_bytes(&dst);
    assert_number(pvt_value_of(PV_E8M0, *(const uint8_t *)pvt_bytes(&scale)), 0x1p-5);
    assert_number(pvt_value_of(PV_E4M3FN, codes[0]), 384);
    assert_number(pvt_value_of(PV_E4M3FN, codes[1]), NAN);
    assert_number(pvt_value_of(PV_E4M3FN, codes[2]), -96);
}

int pvt_test_numbers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_in_short_rows),
        cmocka_unit_test(numbers_in_long_rows),
        cmocka_unit_test(every_byte_survives_as_one_bit_samples),
        cmocka_unit_test(a_fill_converts_its_value),
        cmocka_unit_test(a_missing_value_counts_toward_no_scale),
    };
    return pvt_run_group_on_backends("numbers", tests, PVT_COUNT(tests));
}
