/* Results as tables and as CSV. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/suite.h"

#include <stdio.h>

void print_heading(const suite *group);
void print_result(const result *item);

/* Says how many items failed or did not run, if any did. */
void print_losses(const result *results, int count);

/* Says how long compiling took, if any item was compiled. */
void print_compile_times(const result *results, int count);

typedef double result_measure(const result *item);

/* These cover the items that passed their check. A target of 0 is left out. */
void print_geometric_mean(const result *results, int count, double target);
void print_spread(const result *results, int count, result_measure *ratio, double median_target,
                  double worst_target);
void print_worst(const result *results, int count, int shown, bool with_layout);

void write_csv_heading(FILE *file);
void write_csv_row(FILE *file, const suite *group, const result *item);

#endif
