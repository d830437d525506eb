/* Finds NVRTC: where PITCHVIEW_NVRTC says, or else on the loader's path, in a CUDA toolkit, or in
 * NVIDIA's Python wheel. It is never closed. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "cuda/jit/nvrtc.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IN_TOOLKIT "/lib64"
#define IN_WHEEL "/lib/python3*/*-packages/nvidia/*/lib"

/* A pattern of folders, below the one that a variable names. */
typedef struct nvrtc_place {
    const char *variable;
    const char *folders;
} nvrtc_place;

static const nvrtc_place places[] = {
    {"CUDA_HOME", IN_TOOLKIT},      {"CUDA_PATH", IN_TOOLKIT},
    {"VIRTUAL_ENV", IN_WHEEL},      {"CONDA_PREFIX", "/lib"},
    {"CONDA_PREFIX", IN_WHEEL},     {NULL, "/usr/local/cuda*" IN_TOOLKIT},
    {NULL, "/opt/cuda" IN_TOOLKIT}, {"HOME", "/.local" IN_WHEEL},
    {NULL, "/usr/local" IN_WHEEL},
};

static void *open_file(const char *path) {
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_in(const nvrtc_place *place, const char *name) {
    const char *root = place->variable ? secure_getenv(place->variable) : "";
    char pattern[PATH_MAX];
    glob_t found;
    if (!root || (place->variable && root[0] != '/') ||
        snprintf(pattern, sizeof pattern, "%s%s/%s", root, place->folders, name) >= PATH_MAX ||
        glob(pattern, 0, NULL, &found) != 0) {
        return NULL;
    }
    void *library = open_file(found.gl_pathv[0]);
    globfree(&found);
    return library;
}

static void *search(int32_t major) {
    char name[32];
    (void)snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    void *library = open_file(name);
    for (size_t i = 0; !library && i < sizeof places / sizeof places[0]; i++) {
        library = open_in(&places[i], name);
    }
    return library;
}

const char *pvi_open_nvrtc(pvi_nvrtc *nvrtc, int32_t major) {
    /* In the order of the members. */
    static const char *const names[sizeof *nvrtc / sizeof(void *)] = {
        "nvrtcVersion",       "nvrtcGetNumSupportedArchs", "nvrtcGetSupportedArchs",
        "nvrtcCreateProgram", "nvrtcCompileProgram",       "nvrtcGetProgramLogSize",
        "nvrtcGetProgramLog", "nvrtcGetCUBINSize",         "nvrtcGetCUBIN",
        "nvrtcDestroyProgram"};
    const char *chosen = secure_getenv("PITCHVIEW_NVRTC");
    if (chosen && strcmp(chosen, "none") == 0) {
        return "PITCHVIEW_NVRTC is none, so no kernel is compiled";
    }
    void *library = chosen && *chosen ? open_file(chosen) : search(major);
    if (!library) {
        return chosen && *chosen
                   ? "PITCHVIEW_NVRTC is not the path of a library that can be opened"
                   : "NVRTC was not found; install the CUDA toolkit or NVIDIA's Python wheel of "
                     "it, or set PITCHVIEW_NVRTC to its path";
    }
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function) {
            return "the library that was opened as NVRTC lacks some of its functions";
        }
        memcpy((char *)nvrtc + i * sizeof function, (void *)&function, sizeof function);
    }
    return NULL;
}
