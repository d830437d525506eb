/* A job whose row lengths, and the padding of whose rows, are drawn from the seed. */
#ifndef BENCH_DRAWN_JOB_H
#define BENCH_DRAWN_JOB_H

#include "harness/spec.h"

/* Extents that are drawn. The first is always chosen last, for the job's size. */
enum {
    N = 1000,
    WIDTH = -1,   /* of an image: 640 to 4096, even */
    HEIGHT = -2,  /* 480 to 1200 */
    SAMPLES = -3, /* 1000 to 16000, any */
    HIDDEN = -4,  /* of a model: 1024 to 8192, a multiple of 256 */
    SPECTRUM = -5 /* 256 to 4096, a multiple of 64 */
};

/* A side's steps follow from its order, and from a letter for each axis:
 *
 *   .  dense                      f  dense, and flipped
 *   p  padded by a drawn amount   w  rounded up to a power of two
 *   2  to 9: that many times the dense step */
typedef struct drawn_job {
    const char *src_axes;
    const char *dst_axes;
    job_spec spec;
} drawn_job;

#define GAIN(value) .param = {[SCALE] = {value}}
#define ALPHA(value) .flags = PV_PAD, .pad_value = (value)
#define ORDER(digits) .order = #digits

/* Draws item `item` of a suite, so that it moves about so many bytes. */
job_spec draw_job(const drawn_job *drawn, int item, double bytes, const settings *options);

#endif
