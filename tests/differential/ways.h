/* The ways in which the public API can carry out the same trials. */
#ifndef PVT_WAYS_H
#define PVT_WAYS_H

#include "differential/trial.h"

enum {
    PVT_MAX_TRIALS = 36 /* in one batch, before repeats */
};

typedef enum pvt_way {
    PVT_PLAIN,    /* the plain call */
    PVT_PLAN,     /* a plan that was created on other buffers, and is moved to the real ones */
    PVT_PAIRS,    /* pv_plan_run_many() */
    PVT_BATCH,    /* pv_run_many() */
    PVT_PREPARED, /* pv_plan_create_many(), run twice */
    PVT_WAY_COUNT
} pvt_way;

extern const char *const pvt_way_names[PVT_WAY_COUNT];

/* Runs trials on each back end against the oracle, prints each failure, and returns whether there
 * was none. Only the last two ways take more than one trial. A call that no plan can hold, such as
 * a fill, runs as a plain call in every way. */
bool pvt_run_trials(const pvt_trial *trials, int count, pvt_way way, pvt_rng *rng);

/* Whether PV_COMPILE is set. */
bool pvt_compiles(void);

/* Prints the trials that were running, if any were: for after a crash. */
void pvt_report_crash(void);

#endif
