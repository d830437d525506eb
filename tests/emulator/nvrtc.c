/* A stand-in for NVRTC, which PITCHVIEW_NVRTC can name. Its kernels run on the emulated GPU. By
 * default it compiles nothing: a built-in instance then runs on the job's constants, which shows
 * whether it reads every live argument from the launch. Only what no built-in instance can run is
 * always compiled for the host. PVE_NVRTC chooses otherwise:
 *
 *   host     compiles the source with the host's compiler, and that runs
 *   a path   has the real NVRTC there compile it too, and fails if that does
 *   failing  fails every compilation
 *   old      does not know the emulated GPU's architecture */
#include "cuda/jit/nvrtc.h"
#include "cuda/convert/any_rows/args.h"
#include "emulator/cubin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FAILURE = 6, /* NVRTC_ERROR_COMPILATION */
    COMPILING_US = 2000
};

struct pvi_nvrtc_program {
    const char *source;
    int header_count;
    const char *const *texts;
    const char *const *names;
    pve_cubin cubin;
};

static atomic_int compilations;

static const char *mode(void) {
    const char *chosen = getenv("PVE_NVRTC");
    return chosen ? chosen : "";
}

static const char *macro(const char *const *options, const char *prefix) {
    while (strncmp(*options, prefix, strlen(prefix)) != 0) {
        options++;
    }
    return *options + strlen(prefix);
}

/* ---- The host's compiler ---- */

static bool write_file(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    return file && (fputs(text, file) >= 0) + (fclose(file) == 0) == 2;
}

/* It reads the checkout's headers, since the embedded ones lack the host's standard library. */
static bool compile_for_host(pvi_nvrtc_program *program, const char *const *options) {
    static const char *const macros[] = {"PVI_JOB_HEADER", "PVI_JOB_KERNEL", "PVI_JOB_OPCODES",
                                         "PVI_JOB_WORDS"};
    char folder[] = "/tmp/pitchview-XXXXXX";
    char text[16 * sizeof program->cubin.words / 4];
    size_t used = 0;
    for (size_t i = 0; i < PVI_COUNT_OF(macros); i++) {
        char prefix[32];
        (void)snprintf(prefix, sizeof prefix, "-D%s=", macros[i]);
        used += (size_t)snprintf(text + used, sizeof text - used, "#define %s %s\n", macros[i],
                                 macro(options, prefix));
    }
    (void)snprintf(text + used, sizeof text - used, "%s", program->source);
    if (!mkdtemp(folder) || !write_file(folder, "job.cpp", text)) {
        return false;
    }
    (void)snprintf(text, sizeof text, "cd %s && %s job.cpp -o job.so", folder, PVE_HOST_COMPILER);
    const bool built = system(text) == 0; // NOLINT(cert-env33-c): the build gave this command
    (void)snprintf(text, sizeof text, "%s/job.so", folder);
    void *library = built ? dlopen(text, RTLD_NOW | RTLD_LOCAL) : NULL;
    (void)unlink(text);
    (void)snprintf(text, sizeof text, "%s/job.cpp", folder);
    (void)unlink(text);
    (void)rmdir(folder);
    program->cubin.compiled = library ? dlsym(library, "pitchview_job") : NULL;
    return program->cubin.compiled != NULL;
}

/* ---- The real NVRTC ---- */

static bool find(void *function, void *library, const char *name) {
    void *found = library ? dlsym(library, name) : NULL;
    memcpy(function, (void *)&found, sizeof found);
    return found != NULL;
}

static bool compile_for_real(const pvi_nvrtc_program *given, int count,
                             const char *const *options) {
    void *library = dlopen(mode(), RTLD_NOW | RTLD_LOCAL);
    pvi_nvrtc real;
    pvi_nvrtc_program *program = NULL;
    if (!find((void *)&real.create, library, "nvrtcCreateProgram") ||
        !find((void *)&real.compile, library, "nvrtcCompileProgram") ||
        !find((void *)&real.log_size, library, "nvrtcGetProgramLogSize") ||
        !find((void *)&real.log, library, "nvrtcGetProgramLog") ||
        !find((void *)&real.destroy, library, "nvrtcDestroyProgram") ||
        real.create(&program, given->source, "job.cu", given->header_count, given->texts,
                    given->names) != 0) {
        return false;
    }
    const bool compiled = real.compile(program, count, options) == 0;
    size_t size = 0;
    char *text = !compiled && real.log_size(program, &size) == 0 ? malloc(size) : NULL;
    if (text && real.log(program, text) == 0) {
        (void)fputs(text, stderr);
    }
    free(text);
    return real.destroy(&program) == 0 && compiled;
}

/* ---- The interface ---- */

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(readability-identifier-naming): the names are NVRTC's

int pve_compilations(void) {
    return compilations;
}

int nvrtcVersion(int *major, int *minor) {
    *major = 12;
    *minor = 8;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 3;
    return 0;
}

int nvrtcGetSupportedArchs(int *architectures) {
    const int known[] = {75, strcmp(mode(), "old") == 0 ? 86 : 90, 120};
    memcpy(architectures, known, sizeof known);
    return 0;
}

int nvrtcCreateProgram(pvi_nvrtc_program **program, const char *source, const char *name,
                       int header_count, const char *const *texts, const char *const *names) {
    (void)name;
    *program = malloc(sizeof **program);
    if (*program) {
        **program = (pvi_nvrtc_program){source, header_count, texts, names, {0}};
    }
    return *program ? 0 : FAILURE;
}

static bool has_built_in(const pve_cubin *cubin) {
    if (strncmp(cubin->instance, "AnyRowsKernel", strlen("AnyRowsKernel")) != 0) {
        return strncmp(cubin->instance, "Permute", 7) != 0;
    }
    pvi_any_rows_args args;
    memcpy(&args, cubin->words, offsetof(pvi_any_rows_args, bytecode));
    return args.load == PVI_ANY_WINDOWS && args.item_views == 0 &&
           (args.row_length == 0 ||
            PVI_ANY_CROSSES_ROWS(args.vector_items, args.vector_items * args.src_item_bits));
}

int nvrtcCompileProgram(pvi_nvrtc_program *program, int count, const char *const *options) {
    compilations++;
    pve_cubin *cubin = &program->cubin;
    (void)snprintf(cubin->instance, sizeof cubin->instance, "%s",
                   macro(options, "-DPVI_JOB_KERNEL="));
    char *next = (char *)macro(options, "-DPVI_JOB_WORDS=");
    for (uint32_t *word = cubin->words; *next; next += *next == ',') {
        *word++ = (uint32_t)strtoul(next, &next, 10);
    }
    if (mode()[0] == '/' && !compile_for_real(program, count, options)) {
        return FAILURE;
    }
    if (strcmp(mode(), "failing") == 0) {
        return FAILURE;
    }
    if (strcmp(mode(), "host") == 0 || !has_built_in(cubin)) {
        return compile_for_host(program, options) ? 0 : FAILURE;
    }
    /* This gives other threads the time to ask for the same kernel. */
    (void)usleep(COMPILING_US);
    return 0;
}

int nvrtcGetProgramLogSize(pvi_nvrtc_program *program, size_t *size) {
    (void)program;
    *size = 1;
    return 0;
}

int nvrtcGetProgramLog(pvi_nvrtc_program *program, char *text) {
    (void)program;
    *text = 0;
    return 0;
}

int nvrtcGetCUBINSize(pvi_nvrtc_program *program, size_t *size) {
    *size = sizeof program->cubin;
    return 0;
}

int nvrtcGetCUBIN(pvi_nvrtc_program *program, char *bytes) {
    memcpy(bytes, &program->cubin, sizeof program->cubin);
    return 0;
}

int nvrtcDestroyProgram(pvi_nvrtc_program **program) {
    free(*program);
    *program = NULL;
    return 0;
}

// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
