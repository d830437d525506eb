/* Runs a function on a painted stack, and measures how much of the paint it wore off. */
#include "stack/small_stack.h"

#include "support/support.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAINT = 0xC5,
    NEIGHBOUR_BYTES = 512 << 10,
/* The guard that glibc leaves, and that compilers count on when they probe a large frame. */
#ifdef __aarch64__
    GUARD_BYTES = 64 << 10
#else
    GUARD_BYTES = 4 << 10
#endif
};

static size_t mapping_bytes(const small_stack *stack) {
    return (size_t)(NEIGHBOUR_BYTES + GUARD_BYTES + stack->size_bytes);
}

static int64_t painted_bytes(const uint8_t *bytes, int64_t size_bytes) {
    int64_t count = 0;
    while (count < size_bytes && bytes[count] == PAINT) {
        count++;
    }
    return count;
}

small_stack small_stack_new(int64_t size_bytes) {
    small_stack stack = {.size_bytes = size_bytes};
    stack.mapping = mmap(NULL, mapping_bytes(&stack), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(stack.mapping, MAP_FAILED);
    memset(stack.mapping, PAINT, NEIGHBOUR_BYTES);
    assert_int_equal(mprotect(stack.mapping + NEIGHBOUR_BYTES, GUARD_BYTES, PROT_NONE), 0);
    return stack;
}

void small_stack_free(const small_stack *stack) {
    assert_int_equal(munmap(stack->mapping, mapping_bytes(stack)), 0);
}

int64_t small_stack_run(const small_stack *stack, void *(*function)(void *), void *data) {
    uint8_t *bottom = stack->mapping + NEIGHBOUR_BYTES + GUARD_BYTES;
    pthread_attr_t attributes;
    pthread_t thread;
    memset(bottom, PAINT, (size_t)stack->size_bytes);
    /* The thread is told of the whole mapping, since some systems refuse a stack under 128 KiB. The
     * guard still stops it where a stack of the given size would end. */
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack->mapping, mapping_bytes(stack)), 0);
    assert_int_equal(pthread_create(&thread, &attributes, function, data), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(pthread_attr_destroy(&attributes), 0);
    return stack->size_bytes - painted_bytes(bottom, stack->size_bytes);
}

bool small_stack_neighbour_is_intact(const small_stack *stack) {
    return painted_bytes(stack->mapping, NEIGHBOUR_BYTES) == NEIGHBOUR_BYTES;
}
