/* Conversions with their results written out. Each stands for a kind of fault. */
#ifndef PVT_NUMBER_CASES_H
#define PVT_NUMBER_CASES_H

#include <pitchview/pitchview.h>

/* `input` and `result` list components: as numbers, as codes after "=", or as the bytes of a dense
 * row after "#". Codes and bytes are in hex. */
typedef struct pvt_number_case {
    const char *kind;
    pv_op op;
    const char *from;
    const char *input;
    const char *to;
    const char *result;
    const char *clipped; /* NULL, or a 0 or 1 for each component */
    pv_options opt;
    /* NULL, or the type of a table and then some of its entries as `code:value`. The others are 0.
     */
    const char *table;
} pvt_number_case;

extern const pvt_number_case pvt_number_cases[];
extern const int pvt_number_case_count;

#endif
