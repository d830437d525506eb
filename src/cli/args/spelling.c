/* Lower case, and the edit distance between two words. */
#include "cli/args/spelling.h"

#include <ctype.h>
#include <string.h>

void make_lower_case(char *text) {
    for (; *text != '\0'; text++) {
        *text = (char)tolower((unsigned char)*text);
    }
}

int edit_distance(const char *typed, const char *known) {
    const int length = (int)strlen(known);
    int row[SPELLING_SIZE];
    for (int j = 0; j < SPELLING_SIZE; j++) {
        row[j] = j;
    }
    for (; *typed != '\0'; typed++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int changed = diagonal + (*typed != known[j - 1]);
            const int shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = changed < shifted ? changed : shifted;
        }
    }
    return row[length];
}
