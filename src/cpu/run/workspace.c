/* Keeps each thread's workspace under a pthread key. */
#include "cpu/run/workspace.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static bool has_key;

/* The destructor is free() itself and the key is never deleted, so a thread may exit, and loses no
 * memory, even after the library has been unloaded. */
static void make_key(void) {
    has_key = pthread_key_create(&key, free) == 0;
}

static pvi_workspace *workspace_in(uint8_t *memory) {
    return (void *)(memory + -(uintptr_t)memory % _Alignof(pvi_workspace));
}

pvi_workspace *pvi_thread_workspace(void) {
    if (pthread_once(&key_once, make_key) != 0 || !has_key) {
        return NULL;
    }
    uint8_t *memory = pthread_getspecific(key);
    if (!memory) {
        memory = malloc(sizeof(pvi_workspace) + _Alignof(pvi_workspace) - 1);
        if (!memory || pthread_setspecific(key, memory) != 0) {
            free(memory);
            return NULL;
        }
        pvi_workspace *fresh = workspace_in(memory);
        fresh->record_cache.count = 0;
        for (int i = 0; i < PVI_MAX_PASSES; i++) {
            fresh->passes[i].swizzles = false;
        }
    }
    return workspace_in(memory);
}
