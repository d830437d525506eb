/* Sorts and examines a codebook, so that quantizing can search it. */
#include "codec/levels.h"

#include <math.h>

enum {
    LEAST_EVEN_LEVELS = 8
};

int pvi_levels_sort(pvi_levels *sorted, const float *levels, int count) {
    int kept = 0;
    for (int code = 0; code < count; code++) {
        if (isnan(levels[code])) {
            continue;
        }
        int place = kept;
        while (place > 0 && sorted->value[place - 1] > levels[code]) {
            place--;
        }
        if (place > 0 && sorted->value[place - 1] == levels[code]) {
            continue; /* a lower code has this value */
        }
        const size_t moved = (size_t)(kept - place);
        memmove(&sorted->value[place + 1], &sorted->value[place], moved * sizeof sorted->value[0]);
        memmove(&sorted->code[place + 1], &sorted->code[place], moved);
        sorted->value[place] = levels[code];
        sorted->code[place] = (uint8_t)code;
        kept++;
    }
    return kept;
}

bool pvi_codes_are_ranks(const pvi_levels *sorted, int count) {
    int rank = 0;
    while (rank < count && sorted->code[rank] == rank) {
        rank++;
    }
    return rank == count;
}

float pvi_even_level_gain(const float *sorted, int count) {
    if (count < LEAST_EVEN_LEVELS) {
        return 0;
    }
    const float first = pvi_level_threshold(sorted[0], sorted[1]);
    const float gain =
        pvi_level_gain(first, pvi_level_threshold(sorted[count - 2], sorted[count - 1]), count - 1);
    bool are_even = true;
    for (int i = 1; are_even && i < count - 1; i++) {
        const float position = (pvi_level_threshold(sorted[i], sorted[i + 1]) - first) * gain;
        are_even = fabsf(position - (float)i) <= PVI_LEVEL_MARGIN;
    }
    return are_even ? gain : 0;
}
