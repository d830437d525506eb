/* Recognizes two names of one file, so that no output replaces an input or another output. */
#ifndef CLI_STREAM_SAME_FILE_H
#define CLI_STREAM_SAME_FILE_H

#include <stdbool.h>

/* Tells whether two paths name one file, which need not exist yet. */
bool is_same_file(const char *path, const char *other);

#endif
