/* A kernel that faults spoils its process's GPU for good, and any code may crash or hang. So the
 * items run in a worker process that keeps its progress in shared memory, and a new worker takes
 * over after the item that ended the last one. */
#include "harness/runner.h"

#include "harness/arena.h"
#include "harness/machine.h"
#include "harness/report.h"
#include "harness/timing.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_ITEMS = 512,
    /* A new worker takes a second or two on a GPU, so a suite that keeps ending them is dropped. */
    MAX_LOST_WORKERS = 4,
    MAX_FAILURES_SHOWN = 8,
    GPU_ITEM_LIMIT_SECONDS = 30
};

typedef struct progress {
    int suite_index;
    int item;
    int chosen;
    int failures;       /* in all suites */
    int suite_failures; /* these two are of the present suite */
    int lost_workers;
    bool suite_begun;
    bool in_item;
    bool machine_shown;
    double suite_start_seconds;
    result results[MAX_ITEMS];
} progress;

typedef struct runner {
    const suite *const *suites;
    int count;
    const settings *options;
    FILE *csv;
    progress *shared;
} runner;

/* The filter is a list of names or shell patterns, with commas between them. */
static bool matches(const char *filter, const char *name) {
    while (filter && *filter) {
        char wanted[2 * NAME_SIZE];
        const int length = (int)strcspn(filter, ",");
        snprintf(wanted, sizeof wanted, "%.*s", length, filter);
        if (fnmatch(wanted, name, 0) == 0) {
            return true;
        }
        filter += length + (filter[length] == ',');
    }
    return !filter;
}

/* Returns how many items the filter lets through. */
static int list_items(const suite *group, const settings *options, result *results) {
    int chosen = 0;
    for (int i = 0; i < group->count; i++) {
        results[i] = (result){.spec = group->make(i, options), .number = i};
        const char *name = results[i].spec.name;
        results[i].state = name[0] && matches(options->filter, name) ? NOT_RUN : FILTERED_OUT;
        chosen += results[i].state == NOT_RUN;
    }
    return chosen;
}

static void record(const runner *run, bool passed) {
    progress *now = run->shared;
    const suite *group = run->suites[now->suite_index];
    result *item = &now->results[now->item++];
    now->in_item = false;
    if (passed) {
        item->state = item->state == SKIPPED ? SKIPPED : PASSED;
    } else {
        item->state = FAILED;
        snprintf(item->failure, sizeof item->failure, "%s", last_failure());
        now->failures++;
        now->suite_failures++;
    }
    if (!group->is_sweep || run->options->verbose ||
        (!passed && now->suite_failures <= MAX_FAILURES_SHOWN)) {
        print_result(item);
    }
    if (run->csv) {
        write_csv_row(run->csv, group, item);
    }
    fflush(NULL);
}

/* Returns false if the GPU is no longer usable in this process. */
static bool run_items(const runner *run, const suite *group) {
    progress *now = run->shared;
    while (now->item < group->count && now->lost_workers < MAX_LOST_WORKERS) {
        result *item = &now->results[now->item];
        if (item->state == FILTERED_OUT) {
            now->item++;
            continue;
        }
        now->in_item = true;
        alarm(run->options->on_gpu && !run->options->once ? GPU_ITEM_LIMIT_SECONDS : 0);
        record(run, group->measure(item, run->options));
        const bool usable = machine_sync();
        alarm(0);
        if (!usable) {
            return false;
        }
    }
    return true;
}

static bool run_suite(const runner *run, const suite *group) {
    progress *now = run->shared;
    if (!now->suite_begun) {
        const int chosen = list_items(group, run->options, now->results);
        if (chosen == 0) {
            return true;
        }
        now->chosen += chosen;
        now->item = now->suite_failures = now->lost_workers = 0;
        now->suite_begun = true;
        now->suite_start_seconds = wall_seconds();
        print_heading(group);
        fflush(NULL);
    }
    if (!run_items(run, group)) {
        return false;
    }
    print_losses(now->results, group->count);
    if (group->summarize) {
        group->summarize(now->results, group->count, run->options);
    }
    print_compile_times(now->results, group->count);
    printf("(%.1f s)\n", wall_seconds() - now->suite_start_seconds);
    fflush(NULL);
    now->suite_begun = false;
    return true;
}

static void work(const runner *run) {
    progress *now = run->shared;
    if (!machine_open(run->options)) {
        fprintf(stderr, "error: %s\n", last_failure());
        now->failures++;
        now->suite_index = run->count;
        return;
    }
    if (!now->machine_shown) {
        machine_print(run->options);
        now->machine_shown = true;
    }
    while (now->suite_index < run->count && run_suite(run, run->suites[now->suite_index])) {
        now->suite_index++;
    }
    arenas_release();
    machine_close();
}

/* Returns whether another worker should follow. */
static bool run_worker(const runner *run) {
    progress *now = run->shared;
    fflush(NULL);
    const pid_t worker = fork();
    if (worker == 0) {
        work(run);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (worker < 0 || waitpid(worker, &status, 0) < 0) {
        perror("error: cannot run a worker process");
        now->failures++;
        return false;
    }
    now->lost_workers++;
    if (status == 0) {
        return now->suite_index < run->count;
    }
    failure("the worker process ended: %s",
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a failing exit status");
    if (!now->in_item) {
        fprintf(stderr, "error: %s\n", last_failure());
        now->failures++;
        return false;
    }
    record(run, false);
    return true;
}

static void describe(const runner *run) {
    for (int which = 0; which < run->count; which++) {
        const suite *group = run->suites[which];
        run->shared->chosen += list_items(group, run->options, run->shared->results);
        for (int i = 0; i < group->count; i++) {
            if (run->shared->results[i].state != FILTERED_OUT) {
                spec_print_json(&run->shared->results[i].spec);
            }
        }
    }
}

static bool open_run(runner *run) {
    for (int which = 0; which < run->count; which++) {
        if (run->suites[which]->count > MAX_ITEMS) {
            return failure("%s has more than %d items", run->suites[which]->name, MAX_ITEMS);
        }
    }
    void *shared =
        mmap(NULL, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return failure("cannot map memory: %s", strerror(errno));
    }
    run->shared = shared;
    if (!run->options->csv_path) {
        return true;
    }
    run->csv = fopen(run->options->csv_path, "w");
    if (!run->csv) {
        return failure("cannot write %s: %s", run->options->csv_path, strerror(errno));
    }
    write_csv_heading(run->csv);
    return true;
}

static bool run_all(const runner *run) {
    if (run->options->describe) {
        describe(run);
    } else if (run->options->once) {
        work(run);
    } else {
        while (run_worker(run)) {
        }
    }
    if (run->shared->failures) {
        return failure("%d failed", run->shared->failures);
    }
    return run->shared->chosen > 0 ||
           failure("--filter %s matches no item; --describe lists them", run->options->filter);
}

bool run_suites(const suite *const *suites, int count, const settings *options) {
    runner run = {suites, count, options, NULL, NULL};
    bool ok = open_run(&run) && run.shared && run_all(&run);
    if (run.csv && fclose(run.csv) != 0) {
        ok = failure("cannot write %s: %s", options->csv_path, strerror(errno));
    }
    if (run.shared) {
        (void)munmap(run.shared, sizeof(progress));
    }
    return ok;
}
