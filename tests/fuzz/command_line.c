/* Any text as the command's arguments. A request that is accepted also runs, on small files in a
 * folder of the fuzzer's own: a failure must leave no output, and the tiles must not change one. */
#include "cli/base/sizes.h"
#include "cli/commands/commands.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MAX_TEXT = 1024,
    MAX_ELEMENTS = 4096,
    INPUT_BYTES = 960,
    MAX_FILE_BYTES = 64 << 10,
    PIPE_NAME_SIZE = 32
};

/* The names of what each role writes. A table and indices are never written. */
static const char *const results[ROLE_COUNT][2] = {
    {"scale", "scale.npy"},   {"zero", "zero.npy"},   {"offset", "offset.npy"},
    {"global", "global.npy"}, {"table", "table.npy"}, {"take", "take.npy"},
    {"picture", "picture"},   {"out", "out.npy"}};

static char folder[PATH_MAX];
static uint8_t input[INPUT_BYTES];

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void remove_folder(void) {
    require(chdir(folder) == 0 && unlink("in") == 0 && unlink("in.npy") == 0 && rmdir(folder) == 0);
}

static void make_folder(void) {
    const char *parent = getenv("TMPDIR");
    pv_view view;
    (void)snprintf(folder, sizeof folder, "%s/pitchview-fuzz-XXXXXX",
                   parent && parent[0] == '/' ? parent : "/tmp");
    require(mkdtemp(folder) && chdir(folder) == 0);
    /* No four equal bits in a row, so no type finds a NaN here: its payload may vary with the
     * tiles. */
    for (int i = 0; i < INPUT_BYTES; i++) {
        input[i] = (uint8_t)((i * 37 % 251 & 0xee) | 0x22);
    }
    const int fd = open("in", O_WRONLY | O_CREAT, 0600);
    require(write(fd, input, sizeof input) == sizeof input && close(fd) == 0);
    require(pv_view_dense(&view, input, PV_I16, PV_HOST, 3, (int64_t[]){6, 40, 2}) == PV_OK);
    require(pv_npy_save("in.npy", &view, NULL) == PV_OK);
    require(atexit(remove_folder) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
}

static void rename_to(const char **path, const char *const names[2]) {
    *path = *path ? names[has_npy_suffix(*path)] : NULL;
}

/* Whatever the text named, only the folder's own files are read and written. */
static void confine(request *req) {
    static const char *const inputs[] = {"in", "in.npy"};
    for (int which = 0; which <= ROLE_INPUT; which++) {
        const char **path = &req->operand[which].path;
        /* A list of numbers stays, since no file here has such a name. */
        const bool is_list = (which == ROLE_TABLE || which == ROLE_TAKE) && *path &&
                             !is_pipe_name(*path) &&
                             (*path)[strspn(*path, "0123456789,-e")] == '\0';
        if (!is_list) {
            rename_to(path, inputs);
        }
        rename_to(&req->operand[which].out_path, results[which]);
    }
    rename_to(&req->operand[ROLE_OUTPUT].path, results[ROLE_OUTPUT]);
    rename_to(&req->png_path, results[ROLE_INPUT]);
    rename_to(&req->levels_path, inputs);
    req->device = ON_CPU;
    req->options.threads = 1;
}

/* Removes the results, and gives a hash of their names and bytes, or 0 if there are none. */
static uint64_t take_results(void) {
    static uint8_t bytes[MAX_FILE_BYTES];
    uint64_t hash = 0;
    for (int i = 0; i < 2 * ROLE_COUNT; i++) {
        const int fd = open(results[i / 2][i % 2], O_RDONLY);
        if (fd < 0) {
            continue;
        }
        const ssize_t size = read(fd, bytes, sizeof bytes);
        hash = hash * 31 + 1 + (uint64_t)i;
        for (ssize_t at = 0; at < size; at++) {
            hash = hash * 0x100000001b3U + bytes[at] + 1;
        }
        require(close(fd) == 0 && unlink(results[i / 2][i % 2]) == 0);
    }
    return hash;
}

static outcome run_once(const request *req, uint64_t *hash) {
    struct rlimit before;
    require(getrlimit(RLIMIT_FSIZE, &before) == 0);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_BYTES, before.rlim_max}) == 0);
    const outcome result = req->command == COMMAND_SHOW ? run_show(req) : run_conversion(req);
    require(setrlimit(RLIMIT_FSIZE, &before) == 0);
    *hash = take_results();
    require(result == DONE || *hash == 0);
    return result;
}

/* Infinity times zero is a NaN, whose payload may vary with the tiles. */
static bool may_make_nans(const request *req) {
    bool found = false;
    for (int which = 0; which < PARAM_COUNT; which++) {
        const double size = fabs(req->operand[which].number);
        found |= req->operand[which].is_number && !(size == 0 || (size > 1e-12 && size < 1e12));
    }
    return found;
}

static void run_and_compare(request req, bool is_piped) {
    uint64_t whole;
    uint64_t tiled;
    int ends[2];
    char pipe_name[PIPE_NAME_SIZE];
    req.memory_bytes = 16 << 20;
    const outcome first = run_once(&req, &whole);

    require(pipe(ends) == 0 && write(ends[1], input, sizeof input) == sizeof input);
    require(close(ends[1]) == 0);
    (void)snprintf(pipe_name, sizeof pipe_name, "/dev/fd/%d", ends[0]);
    req.operand[ROLE_INPUT].path = is_piped ? pipe_name : req.operand[ROLE_INPUT].path;
    req.memory_bytes = 2048;
    const outcome second = run_once(&req, &tiled);
    require(close(ends[0]) == 0);
    /* Less memory may refuse more, and thins a picture. */
    require(second != DONE ||
            (first == DONE && (tiled == whole || req.png_path || may_make_nans(&req))));
}

static bool is_small(const axis_list *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->count; axis++) {
        count = capped_product(count, shape->value[axis] < 0 ? 16 : max_of(shape->value[axis], 1));
    }
    return count <= MAX_ELEMENTS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[MAX_TEXT + 1] = "";
    char *words[MAX_TEXT + 2] = {"pitchview"};
    int count = 1;
    memcpy(text, data, size < MAX_TEXT ? size : MAX_TEXT);
    for (char *rest = text; rest;) {
        words[count] = strsep(&rest, " \n");
        count += words[count][0] != '\0';
    }
    request req;
    if (request_parse(&req, count, words) != DONE || req.command > COMMAND_SHOW ||
        !is_small(&req.shape) || !is_small(&req.to_shape)) {
        return 0;
    }
    const bool is_piped = is_pipe_name(req.operand[ROLE_INPUT].path);
    const int home = open(".", O_RDONLY);
    if (folder[0] == '\0') {
        make_folder();
    }
    require(chdir(folder) == 0);
    confine(&req);
    run_and_compare(req, is_piped);
    require(fchdir(home) == 0 && close(home) == 0);
    return 0;
}
