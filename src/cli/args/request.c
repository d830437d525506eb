/* Splits a command line into its command, its paths, and its options with their values. */
#include "cli/args/request.h"

#include "cli/args/options.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    DEFAULT_MEMORY_BYTES = 256 << 20,
    JOINED_SIZE = 32 * MAX_LEVELS
};

static const char *const command_names[] = {"convert", "unpack",  "pack", "promote", "quantize",
                                            "show",    "formats", "info", "help",    "version"};

/* The arguments that have not been read yet. */
typedef struct words {
    char *const *next;
    char *const *end;
} words;

const char *command_name(command which) {
    return command_names[which];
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

/* The shell splits an unquoted list such as `1080, 1920` into two words, so this joins them again.
 */
static outcome set_split_list(request *req, const option *opt, const char *text, words *rest) {
    char joined[JOINED_SIZE];
    size_t used = (size_t)snprintf(joined, sizeof joined, "%s", text);
    while (used < sizeof joined && list_goes_on(joined, rest)) {
        used += (size_t)snprintf(joined + used, sizeof joined - used, "%s", *rest->next++);
    }
    if (used >= sizeof joined || has_npy_suffix(joined)) {
        return MISUSE("%s is '%.40s...', which is no list of numbers", opt->name, joined);
    }
    return option_apply(req, opt, joined);
}

static outcome read_option(request *req, const char *word, words *rest) {
    const option *opt;
    const size_t length = strcspn(word, "=");
    const char *text = word[length] == '=' ? word + length + 1 : NULL;
    TRY(option_find(&opt, word, length));
    if (!(opt->commands >> req->command & 1)) {
        return refuse_for_command(opt, req->command);
    }
    if (opt->setting < SET_PARAM) {
        return text ? MISUSE("%s takes no value", opt->name) : option_apply(req, opt, "");
    }
    if (!text && rest->next < rest->end && !is_long_option(*rest->next)) {
        text = *rest->next++;
    }
    if (!text || text[0] == '\0') {
        return MISUSE("%s needs a value; see pitchview --help", opt->name);
    }
    return opt->setting >= SET_PITCH && list_goes_on(text, rest)
               ? set_split_list(req, opt, text, rest)
               : option_apply(req, opt, text);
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
    return MISUSE(
        "unknown command '%s'; begin with convert, unpack, pack, promote, quantize, show, "
        "formats or info",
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
