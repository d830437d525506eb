/* Each file of this folder runs its tests through one of these, which returns the failures. */
#ifndef PVT_UNIT_GROUPS_H
#define PVT_UNIT_GROUPS_H

#include "support/support.h"

int pvt_test_overlap(void);
int pvt_test_types(void);

#endif
