/* The cache of compiled kernels, which all threads and GPUs share. A kernel is compiled once,
 * outside the lock, and threads that want it meanwhile wait. A failure is kept like a kernel, so
 * that it is not repeated at every call.
 *
 * Nothing says when a plain call's work is done, or whether a graph has captured it. So only a
 * kernel that plans alone have used can make room for another, once those plans are gone. */
#include "cuda/jit/compiler.h"
#include "cuda/jit/jit.h"
#include "cuda/tuning.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct cached_kernel {
    pvi_module module;
    const char *obstacle;
    bool is_ready;
    bool is_permanent;
    int64_t holders; /* The plans that have it, and the threads that are waiting for it. */
    uint64_t last_use;
    pvi_job_key key;
} cached_kernel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t became_ready = PTHREAD_COND_INITIALIZER;
static cached_kernel *kernels[PVI_CACHED_KERNELS];
static uint32_t hashes[PVI_CACHED_KERNELS];
static int kernel_count;
static uint64_t uses;

static void make_key(pvi_job_key *key, const pvi_launch *launch, int32_t architecture) {
    key->kernel = launch->kernel;
    key->architecture = (uint8_t)architecture;
    key->args_bytes = launch->args_bytes;
    memcpy(key->words, launch->args, launch->args_bytes);
    pvi_mark_live(launch->kernel.family, key->words);
}

/* A weighted sum is enough to spare most comparisons, and compilers vectorize it. */
static uint32_t hash_of(const pvi_job_key *key) {
    uint32_t hash = 0;
    for (uint32_t i = 0; i < key->args_bytes / 4; i++) {
        hash += key->words[i] * (2 * i + 1);
    }
    return hash;
}

static cached_kernel *find(const pvi_job_key *key, uint32_t hash) {
    for (int i = 0; i < kernel_count; i++) {
        if (hashes[i] == hash && memcmp(&kernels[i]->key, key, pvi_job_key_bytes(key)) == 0) {
            return kernels[i];
        }
    }
    return NULL;
}

/* The place of the unused kernel that was wanted longest ago, or -1. */
static int find_unused(void) {
    int oldest = -1;
    for (int i = 0; i < kernel_count; i++) {
        if (kernels[i]->holders == 0 && !kernels[i]->is_permanent &&
            (oldest < 0 || kernels[i]->last_use < kernels[oldest]->last_use)) {
            oldest = i;
        }
    }
    return oldest;
}

/* Adds a kernel, and drops the lock while it compiles. Returns NULL if there is no room. */
static cached_kernel *add(const pvi_job_key *key, uint32_t hash) {
    if (kernel_count < PVI_CACHED_KERNELS) {
        kernels[kernel_count] = calloc(1, sizeof(cached_kernel));
    }
    const bool grows = kernel_count < PVI_CACHED_KERNELS && kernels[kernel_count];
    const int place = grows ? kernel_count++ : find_unused();
    if (place < 0) {
        return NULL;
    }
    cached_kernel *added = kernels[place];
    pvi_module module = added->module;
    memset(added, 0, offsetof(cached_kernel, key));
    memcpy(&added->key, key, pvi_job_key_bytes(key));
    hashes[place] = hash;
    added->holders = 1;
    (void)pthread_mutex_unlock(&lock);

    pvi_cuda_unload_module(&module);
    const char *obstacle = pvi_compile(&module, key);

    (void)pthread_mutex_lock(&lock);
    added->module = module;
    added->obstacle = obstacle;
    added->is_ready = true;
    (void)pthread_cond_broadcast(&became_ready);
    return added;
}

/* Returns the kernel with one more holder. */
static cached_kernel *hold(const pvi_job_key *key, uint32_t hash) {
    cached_kernel *found = find(key, hash);
    if (!found) {
        return add(key, hash);
    }
    found->holders++;
    while (!found->is_ready) {
        (void)pthread_cond_wait(&became_ready, &lock);
    }
    return found;
}

const void *pvi_jit_function(const pvi_launch *launch, int32_t architecture, bool is_held,
                             const char **obstacle) {
    pvi_job_key key;
    make_key(&key, launch, architecture);
    const uint32_t hash = hash_of(&key);
    (void)pthread_mutex_lock(&lock);
    cached_kernel *held = hold(&key, hash);
    const void *function = held ? held->module.function : NULL;
    *obstacle = held ? held->obstacle : "the cache of compiled kernels is full";
    if (held) {
        held->last_use = ++uses;
        held->is_permanent |= function && !is_held;
        held->holders -= !(function && is_held);
    }
    (void)pthread_mutex_unlock(&lock);
    return function;
}

void pvi_jit_release(const void *function) {
    if (!function) {
        return;
    }
    (void)pthread_mutex_lock(&lock);
    for (int i = 0; i < kernel_count; i++) {
        kernels[i]->holders -= kernels[i]->module.function == function;
    }
    (void)pthread_mutex_unlock(&lock);
}
