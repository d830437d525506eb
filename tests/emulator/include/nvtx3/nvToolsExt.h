/* Stands in for NVTX. See pve_last_range(). */
#ifndef PVE_NVTOOLSEXT_H
#define PVE_NVTOOLSEXT_H

int nvtxRangePushA(const char *name);
int nvtxRangePop(void);

#endif
