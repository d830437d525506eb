/* A stack of a given size, with a guard below it as the C library would leave, and below that
 * memory which nothing may write. */
#ifndef PVT_STACK_SMALL_STACK_H
#define PVT_STACK_SMALL_STACK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct small_stack {
    uint8_t *mapping; /* shared with child processes; the stack is at its end */
    int64_t size_bytes;
} small_stack;

small_stack small_stack_new(int64_t size_bytes);
void small_stack_free(const small_stack *stack);

/* Calls `function(data)` on a new thread that has the stack, and waits for it. Returns the most
 * bytes that were in use, with those that the C library keeps there for the thread. */
int64_t small_stack_run(const small_stack *stack, void *(*function)(void *), void *data);

/* Whether the memory beyond the guard is as it was. */
bool small_stack_neighbour_is_intact(const small_stack *stack);

#endif
