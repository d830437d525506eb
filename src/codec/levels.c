/* Sorts a codebook, so that quantizing can search it. */
#include "codec/levels.h"

int pvi_levels_sort(pvi_levels *sorted, const float *levels, int count) {
    int kept = 0;
    for (int code = 0; code < count; code++) {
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
