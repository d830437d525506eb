/* Prints the rows and summaries of a suite, and writes its CSV. */
#include "harness/report.h"

#include "harness/timing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static double rate_gbps(int64_t bytes, double seconds) {
    return seconds > 0 ? (double)bytes / seconds / 1e9 : 0;
}

void print_heading(const suite *group) {
    printf("\n%s, against %s\n", group->name, group->baseline);
}

static void print_target(double reached, double target) {
    if (target > 0) {
        printf(" %s %.2f", reached >= target ? "meets" : "MISSES", target);
    }
}

static void print_layout(const result *item) {
    char text[MESSAGE_SIZE];
    spec_describe(&item->spec, text, sizeof text);
    printf("    %s\n", text);
}

static const char *path_name(const result *item) {
    static const char *const names[] = {"empty", "rows", "tiled", "general"};
    const pv_explanation *explained = &item->explained;
    return explained->kernel && explained->path < COUNT_OF(names) ? names[explained->path] : "";
}

/* Ends a row with the kernel that the library named, and on a GPU with the number of launches. */
static void print_kernel(const result *item) {
    const pv_explanation *explained = &item->explained;
    if (explained->kernel) {
        printf("  %s%s", explained->kernel, explained->compiled ? ", compiled" : "");
    }
    if (explained->launches) {
        printf(", %" PRId64 " launch%s", explained->launches, explained->launches > 1 ? "es" : "");
    }
    printf("\n");
}

void print_result(const result *item) {
    if (item->state == SKIPPED) {
        printf("%-24s skipped: %s\n", item->spec.name, item->note);
        return;
    }
    if (item->state != PASSED) {
        printf("%-24s FAILED: %s\n", item->spec.name, item->failure);
        print_layout(item);
        return;
    }
    printf("%-24s %9.2f us %7.1f GB/s", item->spec.name, item->seconds * 1e6,
           rate_gbps(item->bytes, item->seconds));
    if (item->baseline_seconds > 0) {
        printf(" %6.3f", result_ratio(item));
        print_target(result_ratio(item), item->spec.target);
    }
    print_kernel(item);
    if (item->forced_bytes > item->bytes / 1000) {
        printf("    %.3f, counting all the bytes that must move\n", result_forced_ratio(item));
    }
    if (item->note[0]) {
        printf("    %s\n", item->note);
    }
}

static int count_state(const result *results, int count, outcome state) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        found += results[i].state == state;
    }
    return found;
}

void print_losses(const result *results, int count) {
    const int failed = count_state(results, count, FAILED);
    const int not_run = count_state(results, count, NOT_RUN);
    if (failed || not_run) {
        printf("%d FAILED and %d were not run; the summary leaves them out\n", failed, not_run);
    }
}

void print_compile_times(const result *results, int count) {
    double *seconds = malloc((size_t)count * sizeof *seconds);
    int compiled = 0;
    for (int i = 0; seconds && i < count; i++) {
        if (results[i].explained.compiled && results[i].plan_seconds > 0) {
            seconds[compiled++] = results[i].plan_seconds;
        }
    }
    if (compiled) {
        const double median = median_of(seconds, compiled);
        printf("%d were compiled, in a median of %.0f ms and at most %.0f ms\n", compiled,
               1e3 * median, 1e3 * seconds[compiled - 1]);
    }
    free(seconds);
}

static double mean_baseline_gbps(const result *results, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        if (results[i].state == PASSED) {
            sum += rate_gbps(results[i].bytes, results[i].baseline_seconds);
        }
    }
    return sum / count_state(results, count, PASSED);
}

void print_geometric_mean(const result *results, int count, double target) {
    const int passed = count_state(results, count, PASSED);
    double log_sum = 0;
    for (int i = 0; i < count; i++) {
        log_sum += results[i].state == PASSED ? log(result_ratio(&results[i])) : 0;
    }
    if (passed) {
        printf("geometric mean of %d: %.3f", passed, exp(log_sum / passed));
        print_target(exp(log_sum / passed), passed == count ? target : 0);
        printf("; the copy ran at %.1f GB/s\n", mean_baseline_gbps(results, count));
    }
}

void print_spread(const result *results, int count, result_measure *ratio, double median_target,
                  double worst_target) {
    double *ratios = malloc((size_t)count * sizeof *ratios);
    int passed = 0;
    for (int i = 0; ratios && i < count; i++) {
        if (results[i].state == PASSED) {
            ratios[passed++] = ratio(&results[i]);
        }
    }
    if (passed) {
        const double median = median_of(ratios, passed);
        printf("median of %d: %.3f", passed, median);
        print_target(median, passed == count ? median_target : 0);
        printf("; lowest tenth: %.3f; worst: %.3f", ratios[passed / 10], ratios[0]);
        print_target(ratios[0], passed == count ? worst_target : 0);
        printf("; the copy ran at %.1f GB/s\n", mean_baseline_gbps(results, count));
    }
    free(ratios);
}

static bool is_slower(const result *a, const result *b) {
    return result_ratio(a) < result_ratio(b) || (result_ratio(a) == result_ratio(b) && a < b);
}

void print_worst(const result *results, int count, int shown, bool with_layout) {
    const result *previous = NULL;
    for (int place = 0; place < shown; place++) {
        const result *worst = NULL;
        for (const result *item = results; item < results + count; item++) {
            if (item->state == PASSED && (!previous || is_slower(previous, item)) &&
                (!worst || is_slower(item, worst))) {
                worst = item;
            }
        }
        if (!worst) {
            return;
        }
        printf("  %.3f %s %s", result_ratio(worst), worst->spec.name, path_name(worst));
        print_kernel(worst);
        if (with_layout) {
            print_layout(worst);
        }
        previous = worst;
    }
}

void write_csv_heading(FILE *file) {
    fputs("suite,name,check,bytes,seconds,gbps,baseline_gbps,ratio,target,path,kernel,launches,"
          "compiled,plan_seconds,forced_ratio,layout\n",
          file);
}

void write_csv_row(FILE *file, const suite *group, const result *item) {
    static const char *const checks[] = {
        [SKIPPED] = "skipped", [FAILED] = "failed", [PASSED] = "passed"};
    char layout[MESSAGE_SIZE];
    spec_describe(&item->spec, layout, sizeof layout);
    fprintf(file,
            "%s,%s,%s,%" PRId64 ",%.6g,%.2f,%.2f,%.4f,%g,%s,%s,%" PRId64 ",%d,%.4f,%.4f,\"%s\"\n",
            group->name, item->spec.name, checks[item->state], item->bytes, item->seconds,
            rate_gbps(item->bytes, item->seconds), rate_gbps(item->bytes, item->baseline_seconds),
            result_ratio(item), item->spec.target, path_name(item),
            item->explained.kernel ? item->explained.kernel : "", item->explained.launches,
            item->explained.compiled, item->plan_seconds, result_forced_ratio(item), layout);
}
