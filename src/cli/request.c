/* From the words of a command line to a request. */
#include "cli/request.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_MEMORY_BYTES = 256 << 20,
    NAME_SIZE = 32,
    JOINED_SIZE = 32 * MAX_LEVELS
};

/* Sets of commands. */
enum {
    QUANTIZE = 1 << COMMAND_QUANTIZE,
    ARITHMETIC = 1 << COMMAND_PROMOTE | QUANTIZE,
    PACKING = 1 << COMMAND_UNPACK | 1 << COMMAND_PACK,
    CONVERSIONS = 1 << COMMAND_CONVERT | PACKING | ARITHMETIC,
    SHOW = 1 << COMMAND_SHOW,
    READERS = CONVERSIONS | SHOW
};

static const char *const command_names[] = {"convert", "unpack", "pack", "promote", "quantize",
                                            "show",    "info",   "help", "version"};

typedef enum setting {
    SET_FLAG,
    SET_CLIPPED,
    /* From here on they take a value. */
    SET_PARAM,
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
    /* From here on it is a list. */
    SET_PITCH,
    SET_SHAPE,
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

static const option options[] = {
    {"--type", READERS, SET_TYPE, ROLE_INPUT},
    {"--shape", READERS, SET_SHAPE, 0},
    {"--pitch", READERS, SET_PITCH, ROLE_INPUT},
    {"--start", READERS, SET_START, ROLE_INPUT},
    {"--to", CONVERSIONS, SET_TYPE, ROLE_OUTPUT},
    {"--to-pitch", CONVERSIONS, SET_PITCH, ROLE_OUTPUT},
    {"--axes", CONVERSIONS, SET_AXES, 0},
    {"--scale", ARITHMETIC, SET_PARAM, ROLE_SCALE},
    {"--scale-type", ARITHMETIC, SET_TYPE, ROLE_SCALE},
    {"--scale-pitch", ARITHMETIC, SET_PITCH, ROLE_SCALE},
    {"--scale-start", ARITHMETIC, SET_START, ROLE_SCALE},
    {"--scale-out", QUANTIZE, SET_OUT_PATH, ROLE_SCALE},
    {"--zero-point", ARITHMETIC, SET_PARAM, ROLE_ZERO_POINT},
    {"--zero-point-type", ARITHMETIC, SET_TYPE, ROLE_ZERO_POINT},
    {"--zero-point-pitch", ARITHMETIC, SET_PITCH, ROLE_ZERO_POINT},
    {"--zero-point-start", ARITHMETIC, SET_START, ROLE_ZERO_POINT},
    {"--zero-point-out", QUANTIZE, SET_OUT_PATH, ROLE_ZERO_POINT},
    {"--offset", ARITHMETIC, SET_PARAM, ROLE_OFFSET},
    {"--offset-type", ARITHMETIC, SET_TYPE, ROLE_OFFSET},
    {"--offset-pitch", ARITHMETIC, SET_PITCH, ROLE_OFFSET},
    {"--offset-start", ARITHMETIC, SET_START, ROLE_OFFSET},
    {"--global-scale", ARITHMETIC, SET_PARAM, ROLE_GLOBAL_SCALE},
    {"--global-scale-type", ARITHMETIC, SET_TYPE, ROLE_GLOBAL_SCALE},
    {"--global-scale-start", ARITHMETIC, SET_START, ROLE_GLOBAL_SCALE},
    {"--global-scale-out", QUANTIZE, SET_OUT_PATH, ROLE_GLOBAL_SCALE},
    {"--block", ARITHMETIC, SET_BLOCK, 0},
    {"--levels", ARITHMETIC, SET_LEVELS, 0},
    {"--compute", QUANTIZE, SET_COMPUTE, 0},
    {"--round", CONVERSIONS, SET_ROUND, 0},
    {"--seed", CONVERSIONS, SET_SEED, 0},
    {"--first-index", CONVERSIONS, SET_FIRST_INDEX, 0},
    {"--clipped", CONVERSIONS & ~(1 << COMMAND_PROMOTE), SET_CLIPPED, 0},
    {"--conjugate", CONVERSIONS, SET_FLAG, PV_CONJUGATE},
    {"--align-msb", PACKING, SET_FLAG, PV_ALIGN_MSB},
    {"--symmetric", CONVERSIONS, SET_FLAG, PV_SYMMETRIC},
    {"--gain", ARITHMETIC, SET_FLAG, PV_SCALE_IS_GAIN},
    {"--no-saturate", CONVERSIONS, SET_FLAG, PV_NO_SATURATE},
    {"--f64", CONVERSIONS, SET_FLAG, PV_MATH_F64},
    {"--device", CONVERSIONS, SET_DEVICE, 0},
    {"--threads", READERS, SET_THREADS, 0},
    {"--memory", READERS, SET_MEMORY, 0},
    {"--slice", SHOW, SET_SLICE, 0},
    {"--png", SHOW, SET_PNG, 0},
};

enum {
    OPTION_COUNT = sizeof options / sizeof options[0]
};

typedef struct words {
    char *const *next;
    char *const *end;
} words;

const char *command_name(command which) {
    return command_names[which];
}

const char *param_option(role which) {
    static const char *const names[PARAM_COUNT] = {"--scale", "--zero-point", "--offset",
                                                   "--global-scale"};
    return names[which];
}

static outcome set_device(request *req, const char *text) {
    uint64_t ordinal = 0;
    if (strcasecmp(text, "cpu") == 0) {
        req->device = ON_CPU;
        return DONE;
    }
    if (strncasecmp(text, "cuda:", 5) == 0) {
        TRY(parse_count(&ordinal, INT32_MAX, "the GPU of --device", text + 5));
    } else if (strcasecmp(text, "cuda") != 0) {
        return MISUSE("--device is '%s'; it must be cpu, cuda or cuda:N", text);
    }
    req->device = (int32_t)ordinal;
    return DONE;
}

static outcome set_threads(request *req, const char *text) {
    uint64_t count;
    TRY(parse_count(&count, 4096, "--threads", text));
    req->options.threads = (int32_t)count;
    return DONE;
}

static outcome set_operand(operand *target, const option *opt, const char *text) {
    switch (opt->setting) {
    case SET_PARAM:
        target->is_number = read_real(&target->number, text);
        target->path = target->is_number ? NULL : text;
        return DONE;
    case SET_OUT_PATH:
        target->out_path = text;
        return DONE;
    case SET_TYPE:
        return parse_type(&target->type, opt->name, text);
    case SET_START:
        target->has_start = true;
        return parse_length(&target->start_bits, opt->name, text);
    default:
        return parse_list(&target->pitch_bits, LIST_OF_LENGTHS, opt->name, text);
    }
}

static outcome set(request *req, const option *opt, const char *text) {
    switch (opt->setting) {
    case SET_FLAG:
        req->options.flags |= (uint32_t)opt->which;
        return DONE;
    case SET_CLIPPED:
        req->counts_clipped = true;
        return DONE;
    case SET_COMPUTE:
        req->computes = true;
        return parse_choice(&req->method, "absmax|minmax|mx|pow2", opt->name, text);
    case SET_ROUND:
        return parse_choice(&req->options.rounding, "even|away|zero|down|up|stochastic", opt->name,
                            text);
    case SET_SEED:
        return parse_count(&req->options.seed, UINT64_MAX, opt->name, text);
    case SET_FIRST_INDEX:
        return parse_count(&req->options.first_index, UINT64_MAX, opt->name, text);
    case SET_DEVICE:
        return set_device(req, text);
    case SET_THREADS:
        return set_threads(req, text);
    case SET_MEMORY:
        return parse_size(&req->memory_bytes, opt->name, text);
    case SET_PNG:
        req->png_path = text;
        return DONE;
    case SET_SHAPE:
        return parse_list(&req->shape, LIST_OF_EXTENTS, opt->name, text);
    case SET_AXES:
        return parse_list(&req->axes, LIST_OF_AXES, opt->name, text);
    case SET_BLOCK:
        return parse_list(&req->block, LIST_OF_BLOCKS, opt->name, text);
    case SET_SLICE:
        return parse_list(&req->slice, LIST_OF_INDICES, opt->name, text);
    case SET_LEVELS:
        req->levels_path = has_npy_suffix(text) ? text : NULL;
        return req->levels_path ? DONE : parse_levels(req->levels, &req->options.level_count, text);
    default:
        return set_operand(&req->operand[opt->which], opt, text);
    }
}

/* The fewest letters to add, drop or change. `known` is shorter than NAME_SIZE. */
static int edit_distance(const char *typed, const char *known) {
    const int length = (int)strlen(known);
    int row[NAME_SIZE];
    for (int j = 0; j < NAME_SIZE; j++) {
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

static outcome find_option(const option **found, const char *word, size_t length) {
    char name[NAME_SIZE];
    int least = NAME_SIZE;
    (void)snprintf(name, sizeof name, "%.*s", (int)length, word);
    for (char *mark = name; (mark = strchr(mark, '_'));) {
        *mark = '-';
    }
    *found = &options[0];
    for (int i = 0; i < OPTION_COUNT; i++) {
        const int distance = edit_distance(name, options[i].name);
        if (distance < least) {
            least = distance;
            *found = &options[i];
        }
    }
    if (least > 2) {
        return MISUSE("unknown option %s; see pitchview --help", name);
    }
    return least == 0 ? DONE : MISUSE("unknown option %s; did you mean %s?", name, (*found)->name);
}

static outcome refuse_for_command(const option *opt, command asked) {
    char takers[64] = "";
    for (int which = COMMAND_CONVERT; which <= COMMAND_SHOW; which++) {
        const size_t used = strlen(takers);
        const char *joint = opt->commands >> (which + 1) ? ", " : " and ";
        if (opt->commands >> which & 1) {
            (void)snprintf(takers + used, sizeof takers - used, "%s%s", used ? joint : "",
                           command_names[which]);
        }
    }
    return MISUSE("%s takes no %s, which is for %s", command_names[asked], opt->name, takers);
}

static bool is_long_option(const char *word) {
    return strncmp(word, "--", 2) == 0;
}

static bool list_goes_on(const char *text, const words *rest) {
    return text[0] != '\0' && text[strlen(text) - 1] == ',' && rest->next < rest->end &&
           !is_long_option(*rest->next) && !has_npy_suffix(*rest->next);
}

/* The shell splits an unquoted `1080, 1920` in two. */
static outcome set_split_list(request *req, const option *opt, const char *text, words *rest) {
    char joined[JOINED_SIZE];
    size_t used = (size_t)snprintf(joined, sizeof joined, "%s", text);
    while (used < sizeof joined && list_goes_on(joined, rest)) {
        used += (size_t)snprintf(joined + used, sizeof joined - used, "%s", *rest->next++);
    }
    if (used >= sizeof joined || has_npy_suffix(joined)) {
        return MISUSE("%s is '%.40s...', which is no list of numbers", opt->name, joined);
    }
    return set(req, opt, joined);
}

static outcome read_option(request *req, const char *word, words *rest) {
    const option *opt;
    const size_t length = strcspn(word, "=");
    const char *text = word[length] == '=' ? word + length + 1 : NULL;
    TRY(find_option(&opt, word, length));
    if (!(opt->commands >> req->command & 1)) {
        return refuse_for_command(opt, req->command);
    }
    if (opt->setting < SET_PARAM) {
        return text ? MISUSE("%s takes no value", opt->name) : set(req, opt, "");
    }
    if (!text && rest->next < rest->end && !is_long_option(*rest->next)) {
        text = *rest->next++;
    }
    if (!text || text[0] == '\0') {
        return MISUSE("%s needs a value; see pitchview --help", opt->name);
    }
    return opt->setting >= SET_PITCH && list_goes_on(text, rest)
               ? set_split_list(req, opt, text, rest)
               : set(req, opt, text);
}

static outcome read_path(request *req, const char *word) {
    const int wanted = (READERS >> req->command & 1) + (CONVERSIONS >> req->command & 1);
    for (int i = 0; i < wanted; i++) {
        if (!req->operand[ROLE_INPUT + i].path) {
            req->operand[ROLE_INPUT + i].path = word;
            return DONE;
        }
    }
    return MISUSE("'%s' is one argument too many for %s; see pitchview --help", word,
                  command_names[req->command]);
}

static outcome read_command(request *req, const char *word) {
    for (int which = COMMAND_CONVERT; which <= COMMAND_VERSION; which++) {
        if (strcasecmp(word, command_names[which]) == 0) {
            req->command = (command)which;
            return DONE;
        }
    }
    return MISUSE("unknown command '%s'; begin with convert, unpack, pack, promote, quantize, show "
                  "or info",
                  word);
}

/* --help and --version win over whatever else is there, right or wrong. */
static bool asks_about_the_command(request *req, words all) {
    for (; all.next < all.end && strcmp(*all.next, "--") != 0; all.next++) {
        const bool help = strcmp(*all.next, "--help") == 0 || strcmp(*all.next, "-h") == 0;
        if (help || strcmp(*all.next, "--version") == 0) {
            req->command = help ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
    }
    return false;
}

outcome request_parse(request *req, int argc, char *const *argv) {
    *req = (request){.device = ON_CPU, .memory_bytes = DEFAULT_MEMORY_BYTES};
    if (argc < 2) {
        return MISUSE("usage: pitchview convert|unpack|pack|promote|quantize IN OUT [options]\n"
                      "See pitchview --help for the options, the other commands and examples.");
    }
    words rest = {argv + 1, argv + argc};
    if (asks_about_the_command(req, rest)) {
        return DONE;
    }
    TRY(read_command(req, *rest.next++));
    for (bool only_paths = false; rest.next < rest.end && req->command != COMMAND_HELP;) {
        const char *word = *rest.next++;
        if (only_paths || word[0] != '-' || is_pipe_name(word)) {
            TRY(read_path(req, word));
        } else if (strcmp(word, "--") == 0) {
            only_paths = true;
        } else {
            TRY(read_option(req, word, &rest));
        }
    }
    return request_check(req);
}
