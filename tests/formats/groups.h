/* The groups of tests in this program. Each returns its number of failures. */
#ifndef PVT_FORMATS_GROUPS_H
#define PVT_FORMATS_GROUPS_H

#include "support/support.h"

int run_camera_tests(void);
int run_known_tests(void);
int run_name_tests(void);
int run_refusal_tests(void);

#endif
