/* Poisoned buffers in any space, between guard pages on the host and of exactly their size
 * elsewhere. Only the thread that runs the test may make or release them. */
#ifndef PVT_BUFFERS_H
#define PVT_BUFFERS_H

#include <pitchview/pitchview.h>

enum {
    PVT_POISON = 0xAA
};

/* Which end of a host buffer touches a guard page. The start is page-aligned if it does. */
typedef enum pvt_guard {
    PVT_GUARD_END,
    PVT_GUARD_START
} pvt_guard;

typedef struct pvt_buffer {
    uint8_t *data; /* in `space`: what views point to */
    uint8_t *host; /* what the test reads and writes: `data` itself, or a mirror of it */
    int64_t size_bytes;
    pv_space space;

    pv_buffer owner;
    uint8_t *mapping;
    int64_t mapping_bytes;
    struct pvt_buffer *next;
} pvt_buffer;

/* A buffer whose `host` bytes are all PVT_POISON. It lasts until pvt_release_buffers(). */
pvt_buffer *pvt_buffer_new(pv_space space, int64_t size_bytes, pvt_guard guard);

/* A new buffer, ending at a guard page, whose `host` bytes are a copy of `bytes`. */
pvt_buffer *pvt_buffer_of(pv_space space, const void *bytes, int64_t size_bytes);

/* pv_view_bits() over a buffer. Where `step_bits` is NULL, the steps are dense. */
pv_view pvt_view(const pvt_buffer *buffer, pv_dtype dtype, int32_t rank, const int64_t *extent,
                 const int64_t *step_bits, int64_t start_bits);

/* The same elements in the `host` bytes of the buffer that holds a view. */
pv_view pvt_host_view(const pv_view *view);

/* Copies every buffer's mirror to its memory. */
void pvt_push(void);

/* Waits for the default stream, and copies every buffer's memory to its mirror. */
void pvt_pull(void);

/* pvt_push(), pv_run() on the default stream, and pvt_pull(). */
pv_status pvt_run(pv_op op, const pv_view *dst, const pv_view *src, const pv_options *opt);

/* Frees every buffer, and fails the test if a byte beside one was written. pvt_main() and
 * pvt_main_on_backends() call it after each test. */
void pvt_release_buffers(void);

#endif
