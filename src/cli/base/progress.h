/* A progress bar, drawn only where standard error is a terminal. */
#ifndef CLI_BASE_PROGRESS_H
#define CLI_BASE_PROGRESS_H

#include <stdint.h>

void progress_begin(const char *label);

/* `total_bytes` is 0 for a pipe of unknown length. */
void progress_update(double done_bytes, double total_bytes);

/* Removes the bar, if it is drawn. This is safe in a signal handler. */
void progress_erase(void);

#endif
