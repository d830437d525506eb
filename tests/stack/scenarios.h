/* Short uses of the public API, which between them take each of its deep paths. */
#ifndef PVT_STACK_SCENARIOS_H
#define PVT_STACK_SCENARIOS_H

#include "cuda/runtime/runtime.h"

#include <pitchview/pitchview.h>

enum {
    MAX_ARRAYS = 12
};

/* One run of a scenario. Set the first three members, and zero the rest. */
typedef struct scene {
    const struct scenario *scenario;
    pvi_place dst;
    pvi_place src;

    char error[256]; /* of the first call that failed, or "" */
    uint64_t digest; /* of the bytes of every array at the end */
    int array_count;
    pv_buffer arrays[MAX_ARRAYS];
} scene;

typedef struct scenario {
    const char *name;
    void (*run)(scene *in);
    bool only_copies; /* so it can span two GPUs */
    bool is_large;
} scenario;

extern const scenario scenarios[];
extern const int scenario_count;

/* The folder of the files that scenes write, which one that faults cannot remove itself. */
bool make_scene_folder(void);
void remove_scene_folder(void);

/* Runs a scene's scenario, from allocating its arrays to freeing them. It asserts nothing, so any
 * thread may call it, but only one at a time. */
void *play_scene(void *data);

#endif
