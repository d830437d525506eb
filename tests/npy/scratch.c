/* Files for the tests to work on. */
#include "groups.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];

int enter_scratch(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/pitchview-npy-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int visit_files(bool removes) {
    DIR *listing = opendir(folder);
    int count = 0;
    if (!listing) {
        pvt_fail("cannot list %s", folder);
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            count += !removes || unlinkat(dirfd(listing), entry->d_name, 0) == 0;
        }
    }
    closedir(listing);
    return count;
}

int count_files(void) {
    return visit_files(false);
}

int leave_scratch(void **state) {
    (void)state;
    pvt_release_buffers();
    visit_files(true);
    return chdir("..") == 0 ? rmdir(folder) : -1;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

size_t read_file(const char *path, void *bytes, size_t room) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, room, file);
    assert_int_equal(fclose(file), 0);
    return size;
}

void make_header(uint8_t *bytes, int size, int version, const char *text) {
    const int text_at = version == 1 ? 10 : 12;
    const uint8_t prefix[] = {0x93, 'N', 'U', 'M', 'P', 'Y', (uint8_t)version, 0};
    memcpy(bytes, prefix, sizeof prefix);
    for (int at = 8; at < text_at; at++) {
        bytes[at] = (uint8_t)((size - text_at) >> 8 * (at - 8));
    }
    (void)snprintf((char *)bytes + text_at, (size_t)(size - text_at), "%-*s", size, text);
    bytes[size - 1] = '\n';
}
