/* Runs NVRTC. It takes megabytes of stack, which a caller may not have, so it is opened and called
 * on a thread of its own. */
#include "cuda/jit/compiler.h"

#include "base/fpenv.h"
#include "cuda/jit/headers.h"
#include "cuda/jit/jit.h"
#include "cuda/jit/nvrtc.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STACK_BYTES = 16 << 20,
    MOST_ARCHITECTURES = 64,
    OLDEST_VERSION = 12040,     /* The first that takes --minimal. */
    DISK_CACHE_VERSION = 12090, /* The first that keeps its results on disk unless told not to. */
};

static const char no_thread[] = "no thread could be started for NVRTC";

/* These are set once. */
static pvi_nvrtc nvrtc;
static const char *open_obstacle = no_thread;
static int32_t nvrtc_version;
static int architectures[MOST_ARCHITECTURES];

static void run_on_large_stack(void *(*work)(void *), void *context) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0) {
        return;
    }
    /* The thread inherits this, and the compiler folds constants in it. */
    const pvi_fpenv saved = pvi_fpenv_enter();
    if (pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
        pthread_create(&thread, &attributes, work, context) == 0) {
        (void)pthread_join(thread, NULL);
    }
    pvi_fpenv_leave(saved);
    (void)pthread_attr_destroy(&attributes);
}

/* ---- Opening ---- */

static const char *open_and_check(void) {
    const int32_t wanted = pvi_cuda_module_major();
    if (wanted == 0) {
        return "this pitchview cannot load compiled kernels, which takes a build with CUDA 12.8 or "
               "later and NVIDIA's intrinsics";
    }
    const char *obstacle = pvi_open_nvrtc(&nvrtc, wanted);
    if (obstacle) {
        return obstacle;
    }
    int major = 0;
    int minor = 0;
    int count = 0;
    if (nvrtc.version(&major, &minor) != 0 || nvrtc.count_architectures(&count) != 0 ||
        count > MOST_ARCHITECTURES || nvrtc.list_architectures(architectures) != 0) {
        return "NVRTC did not say which GPUs it knows";
    }
    nvrtc_version = 1000 * major + 10 * minor;
    return nvrtc_version < OLDEST_VERSION ? "NVRTC is older than 12.4" : NULL;
}

static void *open_here(void *unused) {
    open_obstacle = open_and_check();
    return unused;
}

static void open_once(void) {
    run_on_large_stack(open_here, NULL);
}

const char *pvi_jit_obstacle(int32_t architecture, int32_t *version) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, open_once);
    *version = nvrtc_version;
    bool is_known = architecture == 0;
    for (int i = 0; i < MOST_ARCHITECTURES && !is_known; i++) {
        is_known = architectures[i] == architecture;
    }
    return open_obstacle || is_known ? open_obstacle : "NVRTC is too old for this GPU";
}

/* ---- Compiling ---- */

typedef struct compilation {
    const pvi_job_key *key;
    char *cubin;
    const char *obstacle;
} compilation;

/* A failure is not the caller's fault, and costs only speed, so its log is printed only on
 * request. */
static void print_log(pvi_nvrtc_program *program) {
    size_t size = 0;
    if (!getenv("PITCHVIEW_NVRTC_LOG") || nvrtc.log_size(program, &size) != 0 || size <= 1) {
        return;
    }
    char *text = malloc(size);
    if (text && nvrtc.log(program, text) == 0) {
        (void)fputs(text, stderr);
    }
    free(text);
}

static bool compile_program(pvi_nvrtc_program *program, const pvi_job_key *key) {
    pvi_job_macros macros;
    char architecture[32];
    pvi_write_job_macros(&macros, key);
    (void)snprintf(architecture, sizeof architecture, "-arch=sm_%d", key->architecture);
    /* The library's headers declare host functions too, which are never called here. */
    const char *const options[] = {macros.header,     macros.kernel, macros.opcodes, macros.words,
                                   architecture,      "-std=c++17",  "-fmad=false",  "-w",
                                   "-default-device", "-minimal",    "-no-cache"};
    const int count = (int)PVI_COUNT_OF(options) - (nvrtc_version < DISK_CACHE_VERSION);
    const bool succeeded = nvrtc.compile(program, count, options) == 0;
    print_log(program);
    return succeeded;
}

static void *compile_here(void *context) {
    compilation *work = context;
    pvi_nvrtc_program *program = NULL;
    work->obstacle = "NVRTC failed; PITCHVIEW_NVRTC_LOG=1 prints its messages";
    if (nvrtc.create(&program, "#include <cuda/jit/job.cuh>\n", "pitchview_job.cu",
                     pvi_header_count, pvi_header_texts, pvi_header_names) != 0) {
        return NULL;
    }
    size_t size = 0;
    if (compile_program(program, work->key) && nvrtc.cubin_size(program, &size) == 0) {
        work->cubin = malloc(size);
        if (!work->cubin) {
            work->obstacle = "there was no host memory for a compiled kernel";
        } else if (nvrtc.cubin(program, work->cubin) == 0) {
            work->obstacle = NULL;
        }
    }
    (void)nvrtc.destroy(&program);
    return NULL;
}

const char *pvi_compile(pvi_module *module, const pvi_job_key *key) {
    compilation work = {key, NULL, no_thread};
    run_on_large_stack(compile_here, &work);
    if (!work.obstacle && !pvi_cuda_load_module(module, work.cubin, "pitchview_job")) {
        work.obstacle = "CUDA did not load the compiled kernel";
    }
    free(work.cubin);
    return work.obstacle;
}
