/* An output file that appears whole or not at all. This needs the C library alone, so the
 * command compiles its own copy. Each call that can fail returns 0 or an errno value.
 *
 * The bytes go to a draft in the same folder, which is renamed over the target. Where the file
 * system allows, the draft has no name until then, and not even SIGKILL leaves it behind. */
#ifndef PVI_IO_WHOLE_FILE_H
#define PVI_IO_WHOLE_FILE_H

#include <limits.h>
#include <stdbool.h>

typedef struct pvi_whole_file {
    int fd;
    /* If false, `fd` is a pipe or device that is written directly, and cannot be read back or
     * sought. */
    bool is_draft;
    bool is_published;
    char target[PATH_MAX]; /* The file's path, with symbolic links followed. */
    char draft[PATH_MAX];  /* The draft's name while it has one, for a signal handler to unlink. */
    char old[PATH_MAX];    /* Where the previous target has been moved, or empty. */
} pvi_whole_file;

/* Opens a draft for `path`. Whatever the result, pvi_whole_file_close() must follow. */
int pvi_whole_file_open(pvi_whole_file *file, const char *path);

/* Flushes the draft to the disk. A full disk may first show here. */
int pvi_whole_file_sync(const pvi_whole_file *file);

/* For one of several files that must appear together: moves the present target, if there is one, to
 * a hidden name. */
int pvi_whole_file_keep_old(pvi_whole_file *file);

/* Makes the draft the target. */
int pvi_whole_file_publish(pvi_whole_file *file);

/* Undoes pvi_whole_file_keep_old() and pvi_whole_file_publish(). If it fails, the old file stays
 * under its hidden name. */
int pvi_whole_file_take_back(pvi_whole_file *file);

/* Drops a draft that was not published, or the old file of one that was. */
void pvi_whole_file_close(pvi_whole_file *file);

#endif
