/* The groups of .npy tests, and what they share. */
#ifndef PVT_NPY_GROUPS_H
#define PVT_NPY_GROUPS_H

#include "support/support.h"

int run_header_tests(void);
int run_file_tests(void);
int run_replacing_tests(void);

/* A test that runs in an empty working folder of its own. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

int count_files(void);
void write_file(const char *path, const void *bytes, size_t size);
size_t read_file(const char *path, void *bytes, size_t room);

/* Builds a header of `size` bytes around a dictionary's text. */
void make_header(uint8_t *bytes, int size, int version, const char *text);

#endif
