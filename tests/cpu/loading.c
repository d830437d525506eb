/* The shared library as a plug-in: loaded late, used with threads, and unloaded. The argument is
 * its path. This program is not linked with it. */
#include <pitchview/pitchview.h>

#include <dlfcn.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    COUNT = 8 << 20,
    DEADLINE_SECONDS = 60
};

static const char *library_path;

static size_t thread_count(void) {
    glob_t found;
    (void)glob("/proc/self/task/*", 0, NULL, &found); // NOLINT(concurrency-mt-unsafe): one caller
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Loads the library, converts with the default threads, and unloads it. Returns the threads that it
 * had started, or -1 if anything failed. */
static int convert_once(void) {
    static uint8_t bytes[COUNT];
    static uint16_t words[COUNT];
    const size_t before = thread_count();
    void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return -1;
    }
    __typeof__(pv_convert) *convert;
    *(void **)&convert = dlsym(library, "pv_convert");
    const pv_view src = {.data = bytes, .dtype = PV_U8, .rank = 1, .extent = {COUNT}, .pitch = {1}};
    const pv_view dst = {
        .data = words, .dtype = PV_U16, .rank = 1, .extent = {COUNT}, .pitch = {2}};
    bytes[COUNT - 1]++;
    const bool is_right =
        convert(&dst, &src, NULL, NULL) == PV_OK && words[COUNT - 1] == bytes[COUNT - 1];
    const size_t started = thread_count() - before;
    return dlclose(library) == 0 && is_right ? (int)started : -1;
}

static void unloading_ends_the_workers(void **state) {
    (void)state;
    const size_t before = thread_count();
    for (int round = 0; round < 5; round++) {
        assert_int_not_equal(convert_once(), -1);
        /* A thread is listed for a moment after it has been joined. */
        for (int waits = 0; thread_count() > before && waits < 100 * DEADLINE_SECONDS; waits++) {
            usleep(10000);
        }
        assert_int_equal(thread_count(), before);
    }
}

static void assert_child_converts(const char *limit, int most_threads) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(DEADLINE_SECONDS);
        (void)setenv("OMP_NUM_THREADS", limit, 1); // NOLINT(concurrency-mt-unsafe): one thread
        const int started = convert_once();
        _exit(started < 0 || started > most_threads);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

#ifdef _OPENMP

static void a_child_of_a_parent_with_openmp_loads_it(void **state) {
    (void)state;
    int members = 0;
#pragma omp parallel num_threads(2) reduction(+ : members)
    members++;
    assert_int_equal(members, 2);
    assert_child_converts("", INT32_MAX);
}

#else

static void the_variable_limits_threads_without_openmp(void **state) {
    (void)state;
    assert_child_converts("1", 0);
    assert_child_converts("2,4", 1);
}

#endif

int main(int argc, char **argv) {
    library_path = argv[argc - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unloading_ends_the_workers),
#ifdef _OPENMP
        cmocka_unit_test(a_child_of_a_parent_with_openmp_loads_it),
#else
        cmocka_unit_test(the_variable_limits_threads_without_openmp),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
