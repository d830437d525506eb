#include "runtime/failing_host.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAX_HELD = 16
};

static _Thread_local int64_t before_failure = -1;
static _Thread_local void *held[MAX_HELD];
static _Thread_local int held_count;

__typeof__(malloc) real_malloc __asm__("__real_malloc");
__typeof__(malloc) wrap_malloc __asm__("__wrap_malloc");
__typeof__(realloc) real_realloc __asm__("__real_realloc");
__typeof__(realloc) wrap_realloc __asm__("__wrap_realloc");
__typeof__(free) real_free __asm__("__real_free");
__typeof__(free) wrap_free __asm__("__wrap_free");
__typeof__(mmap) real_mmap __asm__("__real_mmap");
__typeof__(mmap) wrap_mmap __asm__("__wrap_mmap");

void host_fail_after(int64_t count) {
    before_failure = count;
}

bool host_failure_is_pending(void) {
    return before_failure >= 0;
}

int host_blocks_held(void) {
    return held_count;
}

static bool fails_now(void) {
    return before_failure >= 0 && before_failure-- == 0;
}

void *wrap_malloc(size_t size) {
    void *block = fails_now() ? NULL : real_malloc(size);
    if (block && host_failure_is_pending() && held_count < MAX_HELD) {
        held[held_count++] = block;
    }
    return block;
}

void *wrap_realloc(void *block, size_t size) {
    return fails_now() ? NULL : real_realloc(block, size);
}

void wrap_free(void *block) {
    for (int i = 0; i < held_count; i++) {
        if (held[i] == block) {
            held[i] = held[--held_count];
        }
    }
    real_free(block);
}

void *wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return fails_now() ? MAP_FAILED : real_mmap(address, size, protection, flags, file, offset);
}
