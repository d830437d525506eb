/* Opens and closes sinks, and publishes their files together. A signal that ends the command first
 * removes the files that are not finished. */
#include "cli/stream/sink.h"

#include "cli/args/paths.h"
#include "cli/base/progress.h"
#include "cli/stream/same_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};

static sink *volatile open_sinks;

static void end_by_signal(int number) {
    for (const sink *to = open_sinks; to; to = to->next_open) {
        if (to->file.draft[0] != '\0') {
            (void)unlink(to->file.draft);
        }
    }
    progress_erase();
    /* Dying of the signal, and not by exit(), lets a shell stop the loop that it was running. */
    (void)raise(number);
}

static void replace_handlers(void (*old)(int), void (*handler)(int)) {
    for (size_t i = 0; i < sizeof ending_signals / sizeof ending_signals[0]; i++) {
        const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
        struct sigaction before;
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler == old) {
            (void)sigaction(ending_signals[i], &action, NULL);
        }
    }
}

void sink_handle_signals(void) {
    /* Only default handlers are replaced, so a signal that nohup ignores stays ignored. */
    replace_handlers(SIG_DFL, end_by_signal);
    /* A write past the file size limit then fails, as on a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

/* Opening such a name anew would replace a file that the shell has redirected the descriptor to. */
static outcome open_descriptor(sink *to, int fd) {
    to->name = fd == STDOUT_FILENO ? "standard output" : to->name;
    (void)snprintf(to->file.target, sizeof to->file.target, "/dev/fd/%d", fd);
    to->file.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return check_system(to->file.fd < 0 ? errno : 0, "write", to->name);
}

outcome sink_open(sink *to, const char *path) {
    *to = (sink){.name = path, .file.fd = -1, .next_open = open_sinks};
    open_sinks = to;
    const int fd = descriptor_named(path);
    TRY(fd >= 0 ? open_descriptor(to, fd)
                : check_system(pvi_whole_file_open(&to->file, path), "create", path));
    if (isatty(to->file.fd)) {
        return MISUSE("%s is a terminal; name a file, redirect it, or use pitchview show",
                      to->name);
    }
    for (const sink *other = to->next_open; other; other = other->next_open) {
        if (is_same_file(to->file.target, other->file.target)) {
            return MISUSE("two outputs would both go to %s; give each a file of its own", to->name);
        }
    }
    return DONE;
}

void sink_close(sink *to) {
    if (!to->name) {
        return;
    }
    pvi_whole_file_close(&to->file);
    if (to->is_spooled) {
        (void)close(to->pipe_fd);
    }
    sink *volatile *link = &open_sinks;
    while (*link != to) {
        link = &(*link)->next_open;
    }
    *link = to->next_open;
    to->name = NULL;
}

static outcome publish(sink *to) {
    /* The file that is replaced is kept, in case a later sink fails. The last sink has no later
     * one. */
    TRY(to->next_open ? check_system(pvi_whole_file_keep_old(&to->file), "replace", to->name)
                      : DONE);
    return check_system(pvi_whole_file_publish(&to->file), "create", to->name);
}

static void take_all_back(void) {
    for (sink *to = open_sinks; to; to = to->next_open) {
        const int error = pvi_whole_file_take_back(&to->file);
        if (check_system(error, "restore", to->name) != DONE && to->file.old[0] != '\0') {
            report("the old %s is now %s", to->name, to->file.old);
        }
    }
}

outcome sink_publish_all(void) {
    /* From here on signals are ignored, so that an output is never published without its scales. */
    replace_handlers(end_by_signal, SIG_IGN);
    for (sink *to = open_sinks; to; to = to->next_open) {
        const outcome result = publish(to);
        if (result != DONE) {
            take_all_back();
            return result;
        }
    }
    return DONE;
}
