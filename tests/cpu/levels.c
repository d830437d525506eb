/* Choosing the instruction set. */
#include "cpu/isa.h"
#include "groups.h"
#include "support/support.h"

#include <stdlib.h>
#include <strings.h>

/* The first of these, from `cap` on, that this machine has. */
static const char *best_from(const char *cap) {
    static const char *const names[] = {"avx512", "avx2", "neon", "scalar"};
    static const pvi_isa levels[] = {PVI_ISA_AVX512, PVI_ISA_AVX2, PVI_ISA_NEON, PVI_ISA_SCALAR};
    int first = 0;
    for (int i = 0; cap && i < PVT_COUNT(names); i++) {
        first = strcasecmp(cap, names[i]) == 0 ? i : first;
    }
    while (first < PVT_COUNT(names) - 1 && !pvi_isa_supported(levels[first])) {
        first++;
    }
    return names[first];
}

static void the_environment_caps_the_level(void **state) {
    (void)state;
    assert_string_equal(pv_isa(), best_from(getenv("PITCHVIEW_ISA")));
}

static void a_cap_never_gives_a_level_that_is_missing(void **state) {
    (void)state;
    for (int cap = 0; cap < PVI_ISA_COUNT; cap++) {
        pvi_isa_cap((pvi_isa)cap);
        assert_true(pvi_isa_supported(pvi_isa_current()));
        assert_string_equal(pv_isa(), best_from(pvi_isa_name((pvi_isa)cap)));
    }
}

int run_level_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_caps_the_level),
        cmocka_unit_test(a_cap_never_gives_a_level_that_is_missing),
    };
    return pvt_run_group("levels", tests, PVT_COUNT(tests));
}
