#include "cuda/recent_calls.h"

#include "base/error.h"
#include "base/large.h"
#include "cuda/kept_job.h"
#include "cuda/runtime/runtime.h"
#include "cuda/shape_key.h"
#include "cuda/tuning.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct recent_call {
    pvi_kept_job job;
    atomic_int users; /* The table, and each thread that is launching it. */
    size_t key_words;
    uint64_t key[];
} recent_call;

/* A call lies in the set that its hash picks, where the newest comes first. The lock is not held
 * during a launch, which may wait. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static recent_call *sets[PVI_RECENT_CALL_SETS][PVI_RECENT_CALL_WAYS];

static void release(recent_call *call) {
    if (call && atomic_fetch_sub(&call->users, 1) == 1) {
        pvi_kept_job_free(&call->job);
        free(call);
    }
}

static recent_call *find(recent_call *const *set, const uint64_t *key, size_t words) {
    recent_call *found = NULL;
    (void)pthread_mutex_lock(&lock);
    for (int way = 0; way < PVI_RECENT_CALL_WAYS && set[way] && !found; way++) {
        if (set[way]->key_words == words && memcmp(set[way]->key, key, words * sizeof *key) == 0) {
            found = set[way];
            atomic_fetch_add(&found->users, 1);
        }
    }
    (void)pthread_mutex_unlock(&lock);
    return found;
}

static void insert(recent_call **set, recent_call *call) {
    atomic_fetch_add(&call->users, 1);
    (void)pthread_mutex_lock(&lock);
    recent_call *oldest = set[PVI_RECENT_CALL_WAYS - 1];
    for (int way = PVI_RECENT_CALL_WAYS - 1; way > 0; way--) {
        set[way] = set[way - 1];
    }
    set[0] = call;
    (void)pthread_mutex_unlock(&lock);
    release(oldest);
}

/* Sets `*call`, which the caller releases after a failure too, and the bases that bind it. */
__attribute__((noinline)) static pv_status find_or_make(recent_call **call, pvi_bases *bases,
                                                        const pvi_plan *plan,
                                                        const pvi_scale_config *config,
                                                        bool over_pcie) {
    int32_t device = 0;
    PVI_TRY(pvi_cuda_get_device(&device));
    pvi_plan symbolic;
    pvi_detach_plan(&symbolic, bases, plan);
    uint64_t key[1 + PVI_MAX_KEY_BYTES / sizeof(uint64_t)];
    key[0] = (uint64_t)device << 1 | pvi_is_always_large();
    const size_t words = 1 + pvi_shape_key(key + 1, &symbolic, config, over_pcie);
    recent_call **set = sets[pvi_hash_key(key, words) % PVI_RECENT_CALL_SETS];
    *call = find(set, key, words);
    if (*call) {
        return PV_OK;
    }
    recent_call *made = *call = malloc(sizeof *made + words * sizeof *key);
    if (!made) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    }
    atomic_init(&made->users, 1);
    made->key_words = words;
    memcpy(made->key, key, words * sizeof *key);
    PVI_TRY(pvi_keep_job(&made->job, &symbolic, config, over_pcie, false));
    insert(set, made);
    return PV_OK;
}

pv_status pvi_run_specialized(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                              bool over_pcie, pv_stream stream) {
    recent_call *call = NULL;
    pvi_bases bases;
    pv_status status = find_or_make(&call, &bases, plan, config, over_pcie);
    if (status == PV_OK) {
        bases.addend[PVI_SCRATCH_BASE] += (uintptr_t)scratch;
        status = pvi_kept_job_run(&call->job, &bases, stream);
    }
    release(call);
    return status;
}
