/* The command line. */
#include "harness/runner.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2,
    MAX_THREADS = 1024
};

typedef struct command {
    const suite *const *known;
    int known_count;
    const suite *chosen[MAX_SUITES];
    int chosen_count;
    bool wants_help;
    settings options;
} command;

static void print_help(const command *call, const char *program) {
    printf("usage: %s [SUITE...] [options]\n\nSuites (the first is the default):", program);
    for (int i = 0; i < call->known_count; i++) {
        printf(" %s", call->known[i]->name);
    }
    printf(" all\n\n"
           "  --device cpu|cuda  where to run (cpu)\n"
           "  --compiled         on a GPU, with kernels compiled for each job\n"
           "  --threads N        CPU threads, for the baseline too (1)\n"
           "  --filter A,B*      only the items with these names or shell patterns\n"
           "  --size F           multiply the bytes that each item moves (1)\n"
           "  --repeats N        samples for each median (7 on a GPU, 5 on a CPU)\n"
           "  --seed N           for the random layouts and batches (1)\n"
           "  --once             one call an item, in one process: for a profiler\n"
           "  --verbose          print each item of a sweep\n"
           "  --csv FILE         write every result there too\n"
           "  --describe         print the items as JSON lines, and run nothing\n\n"
           "Exit status: 0 if every output was right, 1 if not, 2 for a wrong call.\n");
}

static bool parse_number(double *out, const char *name, const char *text, double low, double high) {
    char *end;
    *out = strtod(text, &end);
    return (end != text && !*end && *out >= low && *out <= high) ||
           failure("--%s is '%s'; it must be a number from %g to %g", name, text, low, high);
}

static bool parse_count(int *out, const char *name, const char *text, int high) {
    double value;
    const bool ok = parse_number(&value, name, text, 1, high) && value == floor(value);
    *out = ok ? (int)value : 0;
    return ok || failure("--%s is '%s'; it must be a whole number from 1 to %d", name, text, high);
}

static bool apply_option(command *call, int letter, const char *text) {
    settings *options = &call->options;
    switch (letter) {
    case 'd':
        options->on_gpu = strcmp(text, "cuda") == 0;
        return options->on_gpu || strcmp(text, "cpu") == 0 ||
               failure("--device is '%s'; it must be cpu or cuda", text);
    case 't':
        return parse_count(&options->threads, "threads", text, MAX_THREADS);
    case 'r':
        return parse_count(&options->repeats, "repeats", text, MAX_REPEATS);
    case 'e':
        return parse_count(&options->seed, "seed", text, INT32_MAX);
    case 's':
        return parse_number(&options->size, "size", text, 1e-6, 100);
    case 'f':
        options->filter = text;
        options->verbose = true;
        return true;
    case 'c':
        options->csv_path = text;
        return true;
    case '?':
        return failure("--help lists the options");
    default:
        options->compiled |= letter == 'p';
        options->once |= letter == 'o';
        options->verbose |= letter == 'v';
        options->describe |= letter == 'j';
        call->wants_help |= letter == 'h';
        return true;
    }
}

static bool choose_suites(command *call, const char *name) {
    const bool all = strcmp(name, "all") == 0;
    const int before = call->chosen_count;
    for (int i = 0; i < call->known_count; i++) {
        const suite *group = call->known[i];
        const bool can_run = call->options.on_gpu || !group->needs_gpu;
        if (all ? !can_run : strcmp(name, group->name) != 0) {
            continue;
        }
        if (!can_run) {
            return failure("the suite %s needs --device cuda", name);
        }
        if (call->chosen_count == MAX_SUITES) {
            return failure("too many suites; the limit is %d", MAX_SUITES);
        }
        call->chosen[call->chosen_count++] = group;
    }
    return call->chosen_count > before ||
           failure("there is no suite '%s'; --help lists them", name);
}

static bool parse(command *call, int argc, char **argv) {
    static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"repeats", required_argument, NULL, 'r'},
                                          {"seed", required_argument, NULL, 'e'},
                                          {"size", required_argument, NULL, 's'},
                                          {"filter", required_argument, NULL, 'f'},
                                          {"csv", required_argument, NULL, 'c'},
                                          {"once", no_argument, NULL, 'o'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {"describe", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"compiled", no_argument, NULL, 'p'},
                                          {NULL, 0, NULL, 0}};
    bool ok = true;
    for (int letter; ok && (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        ok = apply_option(call, letter, optarg);
    }
    for (int i = optind; ok && i < argc; i++) {
        ok = choose_suites(call, argv[i]);
    }
    if (call->options.repeats == 0) {
        call->options.repeats = call->options.on_gpu ? 7 : 5;
    }
    return ok && (call->chosen_count > 0 || choose_suites(call, call->known[0]->name));
}

int bench_main(int argc, char **argv, const suite *const *suites, int count) {
    command call = {
        .known = suites, .known_count = count, .options = {.threads = 1, .size = 1, .seed = 1}};
    int status = EXIT_SUCCESS;
    if (!parse(&call, argc, argv)) {
        status = EXIT_USAGE;
    } else if (call.wants_help) {
        print_help(&call, argv[0]);
    } else if (!call.options.compiled && setenv("PITCHVIEW_NVRTC", "none", 1) != 0) {
        status = EXIT_FAILURE; /* Plans would otherwise compile. */
        failure("cannot set PITCHVIEW_NVRTC");
    } else if (!run_suites(call.chosen, call.chosen_count, &call.options)) {
        status = EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS) {
        fprintf(stderr, "%s: %s\n", argv[0], last_failure());
    }
    return status;
}
