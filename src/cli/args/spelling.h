/* The letter case of words, and how near a mistyped word is to a known one. */
#ifndef CLI_ARGS_SPELLING_H
#define CLI_ARGS_SPELLING_H

enum {
    SPELLING_SIZE = 64 /* the known words are shorter */
};

/* The fewest letters to add, drop or change. */
int edit_distance(const char *typed, const char *known);

void make_lower_case(char *text);

#endif
