/* Replaces a file atomically, by writing a draft and renaming it. See whole_file.h. */
#define _GNU_SOURCE /* NOLINT: the C library's switch for O_TMPFILE */
#include "io/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_NAME_TRIES = 1000,
    FD_PATH_SIZE = 32,
    NEW_FILE_MODE = 0666,
    PERMISSION_BITS = 0777
};

/* Puts `name` in place of the last part of `path`. */
static int replace_name(char path[PATH_MAX], const char *name) {
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    if (kept + strlen(name) >= PATH_MAX) {
        return ENAMETOOLONG;
    }
    memcpy(path + kept, name, strlen(name) + 1);
    return 0;
}

/* A link in /proc, such as the one behind /dev/stdout, stands for a file that is already open. */
static bool is_descriptor_link(const struct stat *link) {
    struct stat proc;
    return stat("/proc/self/fd", &proc) == 0 && proc.st_dev == link->st_dev;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. `found->st_mode` is 0
 * for such a file. */
static int follow_links(char path[PATH_MAX], struct stat *found) {
    for (int links = 0; links < MAX_LINKS; links++) {
        if (lstat(path, found) != 0) {
            found->st_mode = 0;
            return errno == ENOENT ? 0 : errno;
        }
        if (!S_ISLNK(found->st_mode) || is_descriptor_link(found)) {
            return 0;
        }
        char next[PATH_MAX];
        const ssize_t length = readlink(path, next, sizeof next - 1);
        if (length < 0) {
            return errno;
        }
        next[length] = '\0';
        const int error = replace_name(path, next);
        if (error != 0) {
            return error;
        }
    }
    return ELOOP;
}

static const char *descriptor_path(int fd, char path[FD_PATH_SIZE]) {
    (void)snprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

/* Links the open file `*fd` under `name`, or, if that is -1, creates one there. */
static int claim_name(int *fd, const char *name, mode_t mode) {
    char self[FD_PATH_SIZE];
    if (*fd >= 0) {
        descriptor_path(*fd, self);
        return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
    }
    *fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return *fd >= 0 ? 0 : errno;
}

/* Calls claim_name() on hidden names beside `target` until one is free. It sets `claimed` only on
 * success. */
static int claim_hidden_name(char claimed[PATH_MAX], int *fd, const char target[PATH_MAX],
                             mode_t mode) {
    static atomic_uint serial;
    char path[PATH_MAX];
    int error = EEXIST;
    for (int tries = 0; error == EEXIST && tries < MAX_NAME_TRIES; tries++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".pitchview-%ld-%u.part", (long)getpid(), serial++);
        memcpy(path, target, sizeof path);
        error = replace_name(path, name);
        error = error != 0 ? error : claim_name(fd, path, mode);
    }
    if (error == 0) {
        memcpy(claimed, path, sizeof path);
    }
    return error;
}

static int name_draft(pvi_whole_file *file, mode_t mode) {
    return claim_hidden_name(file->draft, &file->fd, file->target, mode);
}

static int open_folder(const pvi_whole_file *file, int flags, mode_t mode) {
    char folder[PATH_MAX];
    memcpy(folder, file->target, sizeof folder);
    return replace_name(folder, ".") == 0 ? open(folder, flags | O_CLOEXEC, mode) : -1;
}

static bool open_unnamed_draft(pvi_whole_file *file, mode_t mode) {
#ifdef O_TMPFILE
    /* Naming it later goes through /proc. */
    if (access("/proc/self/fd", X_OK) == 0) {
        file->fd = open_folder(file, O_TMPFILE | O_RDWR, mode);
    }
#else
    (void)mode;
#endif
    return file->fd >= 0;
}

/* Gives the draft the old file's owner and mode. Some file systems have neither, and only root may
 * give a file away, so a failure here is no reason to stop. The draft was made with no more
 * permissions than the old file. */
static void inherit_access(int fd, const struct stat *old) {
    const bool same_group =
        fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    const mode_t mode = old->st_mode & PERMISSION_BITS;
    /* Another group gets only what everyone had. */
    (void)fchmod(fd, same_group ? mode : (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3);
}

static int open_draft(pvi_whole_file *file, const struct stat *old) {
    const bool replaces = old->st_mode != 0;
    /* Renaming would succeed over a file that its owner has protected. */
    if (replaces && faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS) != 0) {
        return errno;
    }
    const mode_t mode = replaces ? old->st_mode & S_IRWXU : NEW_FILE_MODE;
    const int error = open_unnamed_draft(file, mode) ? 0 : name_draft(file, mode);
    if (error == 0 && replaces) {
        inherit_access(file->fd, old);
    }
    file->is_draft = error == 0;
    return error;
}

int pvi_whole_file_open(pvi_whole_file *file, const char *path) {
    *file = (pvi_whole_file){.fd = -1};
    struct stat old;
    int error = path[0] == '\0' ? ENOENT : replace_name(file->target, path);
    error = error != 0 ? error : follow_links(file->target, &old);
    if (error != 0) {
        return error;
    }
    if (old.st_mode == 0 || S_ISREG(old.st_mode)) {
        return open_draft(file, &old);
    }
    /* Behind /dev/stdout may be a file that the shell has opened with >>. */
    const int append = S_ISLNK(old.st_mode) ? O_APPEND : 0;
    file->fd = open(file->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | append);
    return file->fd >= 0 ? 0 : errno;
}

int pvi_whole_file_sync(const pvi_whole_file *file) {
    /* EINVAL comes from a file system that has nothing to sync. */
    return !file->is_draft || fsync(file->fd) == 0 || errno == EINVAL ? 0 : errno;
}

int pvi_whole_file_keep_old(pvi_whole_file *file) {
    if (!file->is_draft) {
        return 0;
    }
    /* The empty file holds the name, and makes rename() refuse a target that is now a folder. */
    int placeholder = -1;
    int error = claim_hidden_name(file->old, &placeholder, file->target, 0);
    if (error != 0) {
        return error;
    }
    (void)close(placeholder);
    if (rename(file->target, file->old) != 0) {
        error = errno == ENOENT ? 0 : errno;
        (void)unlink(file->old);
        file->old[0] = '\0';
    }
    return error;
}

int pvi_whole_file_publish(pvi_whole_file *file) {
    if (!file->is_draft) {
        return 0;
    }
    const int error = file->draft[0] == '\0' ? name_draft(file, 0) : 0;
    if (error != 0) {
        return error;
    }
    if (rename(file->draft, file->target) != 0) {
        return errno;
    }
    file->draft[0] = '\0';
    file->is_published = true;
    return 0;
}

int pvi_whole_file_take_back(pvi_whole_file *file) {
    int result = 0;
    if (file->old[0] != '\0') {
        result = rename(file->old, file->target);
    } else if (file->is_published) {
        result = unlink(file->target);
    }
    file->is_published = false;
    return result == 0 ? 0 : errno;
}

/* A new name is on the disk only once its folder is. Not every folder can be opened or synced, and
 * the file is in place by now, so a failure is ignored. */
static void sync_folder(const pvi_whole_file *file) {
    const int folder = open_folder(file, O_RDONLY | O_DIRECTORY, 0);
    if (folder >= 0) {
        (void)fsync(folder);
        (void)close(folder);
    }
}

void pvi_whole_file_close(pvi_whole_file *file) {
    if (file->fd >= 0) {
        (void)close(file->fd);
    }
    if (file->draft[0] != '\0') {
        (void)unlink(file->draft);
    }
    if (file->is_published) {
        if (file->old[0] != '\0') {
            (void)unlink(file->old);
        }
        sync_folder(file);
    }
    file->fd = -1;
    file->draft[0] = '\0';
    file->is_published = false;
}
