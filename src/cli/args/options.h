/* The table of options: which commands take each one, and what it sets in a request. */
#ifndef CLI_ARGS_OPTIONS_H
#define CLI_ARGS_OPTIONS_H

#include "cli/args/request.h"

/* Sets of commands, with one bit for each. */
enum {
    QUANTIZE = 1 << COMMAND_QUANTIZE,
    ARITHMETIC = 1 << COMMAND_PROMOTE | QUANTIZE,
    LOOKUPS = 1 << COMMAND_CONVERT | 1 << COMMAND_PROMOTE,
    PACKING = 1 << COMMAND_UNPACK | 1 << COMMAND_PACK,
    CONVERSIONS = 1 << COMMAND_CONVERT | PACKING | ARITHMETIC,
    SHOW = 1 << COMMAND_SHOW,
    READERS = CONVERSIONS | SHOW
};

typedef enum setting {
    SET_FLAG,
    SET_CLIPPED,
    /* The settings from here on take a value. */
    SET_PARAM,
    SET_PATH,
    SET_OUT_PATH,
    SET_TYPE,
    SET_START,
    SET_COMPUTE,
    SET_ROUND,
    SET_SEED,
    SET_FIRST_INDEX,
    SET_DEVICE,
    SET_THREADS,
    SET_MEMORY,
    SET_PNG,
    SET_PAD,
    SET_TAKE_AXIS,
    SET_MISSING,
    /* The settings from here on take a list. */
    SET_PITCH,
    SET_SHAPE,
    SET_TO_SHAPE,
    SET_CROP,
    SET_AXES,
    SET_BLOCK,
    SET_SLICE,
    SET_LEVELS
} setting;

typedef struct option {
    const char *name;
    int commands;
    setting setting;
    int which; /* a role or a flag, for the settings that need one */
} option;

/* Finds the option that the first `length` characters of `word` name, where an underscore counts
 * as a hyphen. The message for an unknown one suggests the nearest name. */
outcome option_find(const option **found, const char *word, size_t length);

/* Parses an option's value into the request. `text` is "" for an option that takes none. */
outcome option_apply(request *req, const option *opt, const char *text);

#endif
