/* Compares two paths by device and inode, or by folder and name if a file does not exist yet. */
#include "cli/stream/same_file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Returns the last part of a path, or NULL if its folder does not exist. */
static const char *find_folder(const char *path, struct stat *status) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, status) == 0 ? name : NULL;
}

bool is_same_file(const char *path, const char *other) {
    struct stat a;
    struct stat b;
    if (stat(path, &a) == 0 && stat(other, &b) == 0) {
        return is_same_node(&a, &b) && !S_ISCHR(a.st_mode);
    }
    const char *name = find_folder(path, &a);
    const char *other_name = find_folder(other, &b);
    return name && other_name && strcmp(name, other_name) == 0 && is_same_node(&a, &b);
}
