/* An instance is a trial with its memory: the bytes before the call, the bytes that the oracle
 * leaves, and the buffers in which the library works. */
#ifndef PVT_INSTANCE_H
#define PVT_INSTANCE_H

#include "differential/trial.h"

/* The bytes of each region. */
typedef struct pvt_image {
    uint8_t *bytes[PVT_ROLE_COUNT];
} pvt_image;

typedef enum pvt_image_kind {
    PVT_BEFORE,
    PVT_WANTED,
    PVT_MEMORY, /* where the library works */
    PVT_MIRROR, /* where the test sees the same bytes */
    PVT_IMAGE_COUNT
} pvt_image_kind;

typedef struct pvt_instance {
    pvt_trial trial;
    char part[80]; /* its part in the run, for reports */
    /* If this is set, the operands other than dst and src are the lender's. */
    const struct pvt_instance *lender;
    bool on_gpu;
    uint64_t doubtful_clips; /* the counter may fall short of the oracle's by this many */
    pvt_image image[PVT_IMAGE_COUNT];
} pvt_instance;

/* Draws the bytes before the call, and copies them to the wanted bytes for the oracle to change.
 * Call it before setting `lender`. */
void pvt_instance_draw(pvt_instance *instance);

void pvt_instance_free(const pvt_instance *instance);

/* Makes the memory and its mirror, which last until pvt_release_buffers(). */
void pvt_instance_make_buffers(pvt_instance *instance, bool on_gpu);

/* Sets the mirror to the bytes before the call. */
void pvt_instance_reset(const pvt_instance *instance);

/* The trial's call, with its views in one of the images. */
pvt_call pvt_instance_call(const pvt_instance *instance, pvt_image_kind kind);

/* Whether the mirror holds the wanted bytes, or after a refusal those from before the call. If not,
 * it prints what differs. */
bool pvt_instance_check(const pvt_instance *instance, bool was_refused);

/* Prints how to run the instance again, `what` happened, and the call. */
void pvt_instance_report(const pvt_instance *instance, const char *what);

#endif
