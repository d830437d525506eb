/* Messages on standard error, and the exit statuses that go with them. */
#ifndef CLI_BASE_REPORT_H
#define CLI_BASE_REPORT_H

#include <pitchview/pitchview.h>

/* The values are the exit statuses. A function that returns anything but DONE has already printed
 * why. */
typedef enum outcome {
    DONE = 0,
    FAILED = 1,
    MISUSED = 2
} outcome;

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These print a message and give its outcome. They are macros, so that static analysers see which
 * value comes back. */
#define FAIL(...) (report(__VA_ARGS__), FAILED)
#define MISUSE(...) (report(__VA_ARGS__), MISUSED)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const outcome tried_ = (call);                                                             \
        if (tried_ != DONE) {                                                                      \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Reports pv_last_error() in the command's words, after `subject` unless that is NULL. */
void report_library_error(const char *subject);

/* Checks a library call that was made with the user's options, so that a refusal is MISUSED. */
static inline outcome check_call(pv_status status, const char *subject) {
    if (status == PV_OK) {
        return DONE;
    }
    report_library_error(subject);
    return status <= PV_ERR_RANGE ? MISUSED : FAILED;
}

/* Checks a library call on a file's contents, or one that the user cannot have made wrong, so that
 * any error is FAILED. */
static inline outcome check_data(pv_status status, const char *subject) {
    return check_call(status, subject) == DONE ? DONE : FAILED;
}

/* Checks an errno value, which is 0 on success. The message is "cannot VERB NAME: reason". */
outcome check_system(int error, const char *verb, const char *name);

enum {
    SHAPE_TEXT_SIZE = 24 * PV_MAX_RANK
};

/* Writes extents as "[2, 3]". */
const char *shape_text(int rank, const int64_t *extent, char text[SHAPE_TEXT_SIZE]);

#endif
