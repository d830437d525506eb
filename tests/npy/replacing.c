/* What saving does to whatever is at the path already. */
#include "groups.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_BYTES = 128 + 3
};

static pv_status save(const char *path, pv_dtype dtype) {
    static const uint8_t bytes[] = {1, 2, 3};
    pv_view view;
    assert_ok(pv_view_dense(&view, bytes, dtype, PV_HOST, 1, (int64_t[]){3}));
    return pv_npy_save(path, &view, NULL);
}

static struct stat status_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static void a_failure_keeps_the_old_file(void **state) {
    (void)state;
    struct rlimit before;
    uint8_t bytes[8];
    write_file("a.npy", "old", 3);
    assert_refused(save("a.npy", PV_U4), PV_ERR_TYPE, "convert to u8");

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_BYTES - 1, before.rlim_max}), 0);
    const pv_status over_old = save("a.npy", PV_U8);
    const pv_status as_new = save("b.npy", PV_U8);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);

    assert_int_equal(over_old, PV_ERR_IO);
    assert_refused(as_new, PV_ERR_IO, "b.npy: cannot write it: File too large");
    assert_int_equal(read_file("a.npy", bytes, sizeof bytes), 3);
    assert_memory_equal(bytes, "old", 3);
    assert_int_equal(count_files(), 1);
}

static void permissions_are_kept_or_follow_the_umask(void **state) {
    (void)state;
    const mode_t before = umask(027);
    assert_ok(save("a.npy", PV_U8));
    assert_int_equal(status_of("a.npy").st_mode & 0777, 0640);
    assert_int_equal(chmod("a.npy", 0606), 0);
    assert_ok(save("a.npy", PV_U8));
    assert_int_equal(status_of("a.npy").st_mode & 0777, 0606);
    assert_int_equal(count_files(), 1);
    umask(before);
}

static void links_are_followed(void **state) {
    (void)state;
    assert_int_equal(symlink("second", "first"), 0);
    assert_int_equal(symlink("a.npy", "second"), 0);
    assert_ok(save("./first", PV_U8));
    assert_true(S_ISLNK(status_of("first").st_mode));
    assert_int_equal(status_of("a.npy").st_size, FILE_BYTES);

    assert_int_equal(symlink("loop", "loop"), 0);
    assert_refused(save("loop", PV_U8), PV_ERR_IO, "symbolic links");
}

static void a_pipe_carries_a_file(void **state) {
    (void)state;
    int ends[2];
    char paths[2][32];
    pv_buffer buffer;
    assert_int_equal(pipe(ends), 0);
    for (int i = 0; i < 2; i++) {
        (void)snprintf(paths[i], sizeof paths[i], "/dev/fd/%d", ends[i]);
    }
    assert_ok(save(paths[1], PV_U8));
    assert_ok(pv_npy_load(&buffer, paths[0], PV_HOST, 0));
    assert_hex(buffer.view.data, "01 02 03");
    assert_ok(pv_free(&buffer));
    close(ends[0]);
    close(ends[1]);
}

static void a_fifo_stays_one(void **state) {
    (void)state;
    uint8_t bytes[256];
    assert_int_equal(mkfifo("a.npy", 0600), 0);
    const int reader = open("a.npy", O_RDONLY | O_NONBLOCK);
    assert_ok(save("a.npy", PV_U8));
    assert_int_equal(read(reader, bytes, sizeof bytes), FILE_BYTES);
    assert_hex(bytes + 128, "01 02 03");
    assert_true(S_ISFIFO(status_of("a.npy").st_mode));
    close(reader);
}

static void bad_paths_are_refused(void **state) {
    (void)state;
    assert_refused(save("none/a.npy", PV_U8), PV_ERR_IO, "No such file");
    assert_refused(save("", PV_U8), PV_ERR_IO, "No such file");
    assert_refused(save(".", PV_U8), PV_ERR_IO, "Is a directory");
    assert_refused(save(NULL, PV_U8), PV_ERR_ARGUMENT, "path is NULL");
    assert_refused(pv_npy_save("a.npy", NULL, NULL), PV_ERR_ARGUMENT, "view is NULL");
    assert_int_equal(count_files(), 0);
}

int run_replacing_tests(void) {
    static const struct CMUnitTest tests[] = {
        scratch_test(a_failure_keeps_the_old_file),
        scratch_test(permissions_are_kept_or_follow_the_umask),
        scratch_test(links_are_followed),
        scratch_test(a_pipe_carries_a_file),
        scratch_test(a_fifo_stays_one),
        scratch_test(bad_paths_are_refused),
    };
    return pvt_run_group("replacing", tests, PVT_COUNT(tests));
}
