/* The wrappers behind failing_host.h. */
#include "runtime/failing_host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAX_HELD = 4096
};

static _Thread_local int64_t before_failure = -1;
static _Thread_local bool watched;
static _Thread_local bool in_emulator;

static _Thread_local bool spared;
static atomic_bool failing_others;
static atomic_bool failed_another;

static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
static void *held[MAX_HELD];
static atomic_int held_count;

__typeof__(malloc) real_malloc __asm__("__real_malloc");
__typeof__(malloc) wrap_malloc __asm__("__wrap_malloc");
__typeof__(calloc) real_calloc __asm__("__real_calloc");
__typeof__(calloc) wrap_calloc __asm__("__wrap_calloc");
__typeof__(aligned_alloc) real_aligned_alloc __asm__("__real_aligned_alloc");
__typeof__(aligned_alloc) wrap_aligned_alloc __asm__("__wrap_aligned_alloc");
__typeof__(realloc) real_realloc __asm__("__real_realloc");
__typeof__(realloc) wrap_realloc __asm__("__wrap_realloc");
__typeof__(free) real_free __asm__("__real_free");
__typeof__(free) wrap_free __asm__("__wrap_free");
__typeof__(mmap) real_mmap __asm__("__real_mmap");
__typeof__(mmap) wrap_mmap __asm__("__wrap_mmap");
void *real_pve_new(size_t size) __asm__("__real_pve_new");
void *wrap_pve_new(size_t size) __asm__("__wrap_pve_new");

void host_fail_after(int64_t count) {
    before_failure = count;
    watched = count >= 0;
}

bool host_failure_is_pending(void) {
    return before_failure >= 0;
}

void host_fail_other_threads(void) {
    spared = true;
    failing_others = true;
}

bool host_other_thread_was_failed(void) {
    return failed_another;
}

int host_blocks_held(void) {
    return held_count;
}

static bool fails_now(void) {
    if (atomic_load_explicit(&failing_others, memory_order_relaxed) && !spared) {
        failed_another = true;
        return true;
    }
    return !in_emulator && before_failure >= 0 && before_failure-- == 0;
}

static void *hold(void *block) {
    if (block && watched && !in_emulator) {
        (void)pthread_mutex_lock(&held_lock);
        if (held_count < MAX_HELD) {
            held[held_count++] = block;
        }
        (void)pthread_mutex_unlock(&held_lock);
    }
    return block;
}

/* The lock is left alone while nothing is held, or it would hide races from ThreadSanitizer. */
static void let_go(const void *block) {
    if (atomic_load_explicit(&held_count, memory_order_relaxed) == 0) {
        return;
    }
    (void)pthread_mutex_lock(&held_lock);
    for (int i = 0; i < held_count; i++) {
        if (held[i] == block) {
            held[i] = held[--held_count];
        }
    }
    (void)pthread_mutex_unlock(&held_lock);
}

void *wrap_malloc(size_t size) {
    return fails_now() ? NULL : hold(real_malloc(size));
}

void *wrap_calloc(size_t count, size_t size) {
    return fails_now() ? NULL : hold(real_calloc(count, size));
}

void *wrap_aligned_alloc(size_t alignment, size_t size) {
    return fails_now() ? NULL : hold(real_aligned_alloc(alignment, size));
}

void *wrap_realloc(void *block, size_t size) {
    if (fails_now()) {
        return NULL;
    }
    let_go(block);
    return hold(real_realloc(block, size));
}

void wrap_free(void *block) {
    let_go(block);
    real_free(block);
}

void *wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return fails_now() ? MAP_FAILED : real_mmap(address, size, protection, flags, file, offset);
}

/* The emulated runtime's own records are not the library's allocations. */
void *wrap_pve_new(size_t size) {
    in_emulator = true;
    void *record = real_pve_new(size);
    in_emulator = false;
    return record;
}
