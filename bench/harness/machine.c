/* Opens and describes the processor under test, and copies and sets bytes in its memory. */
#include "harness/machine.h"

#include "baseline/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

static pv_stream stream;

bool machine_open(const settings *options) {
    if (options->on_gpu) {
        return succeeded(pv_stream_create(&stream, 0));
    }
#ifdef _OPENMP
    /* pv_fill() has no options through which to limit its threads. */
    omp_set_num_threads(options->threads);
    return true;
#else
    (void)setenv("OMP_NUM_THREADS", "1", 1); // NOLINT(concurrency-mt-unsafe): there is one thread
    return options->threads == 1 ||
           failure("--threads is %d, but this build has no OpenMP; use 1", options->threads);
#endif
}

void machine_close(void) {
    (void)pv_stream_destroy(stream);
    stream = NULL;
}

pv_stream machine_stream(void) {
    return stream;
}

bool machine_sync(void) {
    return !stream || succeeded(pv_stream_sync(stream));
}

bool gpu_succeeded(const char *message) {
    return !message || failure("CUDA: %s", message);
}

bool machine_copy(pv_space space, void *to, const void *from, int64_t bytes) {
    if (space == PV_DEVICE) {
        return gpu_succeeded(gpu_copy(to, from, (size_t)bytes, stream)) && machine_sync();
    }
    memcpy(to, from, (size_t)bytes);
    return true;
}

bool machine_set(pv_space space, void *to, int byte, int64_t bytes) {
    if (space == PV_DEVICE) {
        return gpu_succeeded(gpu_set(to, byte, (size_t)bytes, stream)) && machine_sync();
    }
    memset(to, byte, (size_t)bytes);
    return true;
}

static void read_cpu_name(char name[128]) {
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file) {
        return;
    }
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) {
        found = sscanf(line, "model name : %127[^\n]", name) == 1;
    }
    (void)fclose(file);
}

void machine_print(const settings *options) {
    pv_device_info info;
    if (options->on_gpu && pv_device_describe(&info, 0) == PV_OK) {
        printf("pitchview %s on %s, size %g\n", pv_version(), info.name, options->size);
        return;
    }
    char name[128] = "a CPU";
    read_cpu_name(name);
    printf("pitchview %s on %s, %s, threads %d, size %g\n", pv_version(), name, pv_isa(),
           options->threads, options->size);
}
