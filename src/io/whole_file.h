/* An output file that appears whole or not at all. It needs the C library alone, so the command
 * compiles it too. Each call that can fail returns 0 or an errno value.
 *
 * The bytes go to a draft in the same folder, which is renamed over the target. Where the file
 * system allows, the draft has no name until then, and not even SIGKILL leaves it behind. */
#ifndef PVI_IO_WHOLE_FILE_H
#define PVI_IO_WHOLE_FILE_H

#include <limits.h>
#include <stdbool.h>

typedef struct pvi_whole_file {
    int fd;
    bool is_draft; /* readable and seekable; otherwise a pipe or device, written directly */
    bool is_published;
    char target[PATH_MAX]; /* with symbolic links followed */
    char draft[PATH_MAX];  /* empty unless a draft has this name, for a signal handler to unlink */
    char old[PATH_MAX];    /* empty unless the file that was the target has been moved here */
} pvi_whole_file;

/* Whatever the result, the last call is pvi_whole_file_close(). */
int pvi_whole_file_open(pvi_whole_file *file, const char *path);

/* Puts the bytes on the disk, which is where a full one may first show. */
int pvi_whole_file_sync(const pvi_whole_file *file);

/* For one of several files that must appear together: moves the present target, if there is one, to
 * a hidden name. */
int pvi_whole_file_keep_old(pvi_whole_file *file);

/* Makes the draft the target. */
int pvi_whole_file_publish(pvi_whole_file *file);

/* Undoes those two. If it fails, the old file stays under its hidden name. */
int pvi_whole_file_take_back(pvi_whole_file *file);

/* Drops a draft that was not published, or the old file of one that was. */
void pvi_whole_file_close(pvi_whole_file *file);

#endif
