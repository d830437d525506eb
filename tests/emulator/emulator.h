/* An emulated CUDA runtime with two GPUs, for testing without one. Memory comes from malloc, at its
 * exact size. A stream is a queue that runs only when something waits for it, so work that the
 * library forgets to wait for is never done. It is a test aid, and no substitute for a GPU. */
#ifndef PVE_EMULATOR_H
#define PVE_EMULATOR_H

#include <pitchview/device.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The two extremes of how streams can interleave while one is waited for. */
typedef enum pve_interleaving {
    PVE_OTHERS_LAST, /* The others run only as far as that one needs. This is the default. */
    PVE_OTHERS_FIRST /* The others run ahead until an event or a host function stops them. */
} pve_interleaving;
void pve_set_interleaving(pve_interleaving interleaving);

/* Fails one call: the one after `calls` more have succeeded. -1 cancels that. */
void pve_fail_after(int64_t calls);
bool pve_failure_is_pending(void);

/* While set, every call that uses a GPU fails, as after a kernel's illegal access. */
void pve_set_sticky_error(bool set);

/* While set, the GPUs have no stream-ordered memory. */
void pve_set_poolless(bool set);

/* While set, the GPUs say what they do under WSL: that they see memory which was pinned in place at
 * another address, and that the CPU may touch managed memory only while they are idle. */
void pve_set_windows_like(bool set);

typedef struct pve_counts {
    /* Totals since the process started. */
    int64_t calls;
    int64_t allocations;
    int64_t waits;
    int64_t kernels;
    int64_t compiled_kernels; /* Those of them that were compiled for their job. */
    int64_t pcie_kernels;     /* The runs of a plan with dst or src in pinned memory. */
    int64_t copied_bytes;
    /* What exists at present. */
    int64_t streams;
    int64_t events;
    int64_t modules;
    int64_t allocated_bytes;
    int64_t registered_bytes;
} pve_counts;
pve_counts pve_count(void);

/* The name of the last NVTX range that this thread began, and how many it has not ended. */
const char *pve_last_range(int *open_count);

#ifdef __cplusplus
}
#endif

#endif
