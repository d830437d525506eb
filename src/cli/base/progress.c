/* Draws and erases the progress bar on standard error. */
#include "cli/base/progress.h"

#include "cli/base/clock.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_COLUMNS = 24,
    LINE_SIZE = 128
};

static const double redraw_seconds = 0.1;

static struct {
    const char *label;
    bool on_terminal;
    double began_seconds;
    double drawn_seconds;
} bar;

static volatile sig_atomic_t is_drawn;

/* The bar is cut to the terminal's width, because a line that wraps could not be drawn over. */
static int usable_columns(void) {
    struct winsize window;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return known ? window.ws_col - 1 : LINE_SIZE;
}

void progress_begin(const char *label) {
    bar.label = label;
    bar.on_terminal = isatty(STDERR_FILENO);
    bar.began_seconds = now_seconds();
}

void progress_update(double done_bytes, double total_bytes) {
    const double now = now_seconds();
    const bool too_soon = is_drawn && now - bar.drawn_seconds < redraw_seconds;
    if (!bar.on_terminal || too_soon || done_bytes == total_bytes) {
        return;
    }
    const double rate = done_bytes / (now - bar.began_seconds);
    char line[LINE_SIZE];
    if (total_bytes > 0) {
        const double part = done_bytes / total_bytes;
        const int filled = (int)(part * BAR_COLUMNS);
        (void)snprintf(line, sizeof line, "%s [%.*s%*s] %3.0f%%  %.0f MB/s  %.0f s left", bar.label,
                       filled, "########################", BAR_COLUMNS - filled, "", 100 * part,
                       rate / 1e6, (total_bytes - done_bytes) / rate);
    } else {
        (void)snprintf(line, sizeof line, "%s %.0f MB  %.0f MB/s", bar.label, done_bytes / 1e6,
                       rate / 1e6);
    }
    is_drawn = true;
    bar.drawn_seconds = now;
    (void)fprintf(stderr, "\r%.*s\033[K", usable_columns(), line);
}

void progress_erase(void) {
    static const char erase_line[] = "\r\033[K";
    if (is_drawn) {
        is_drawn = write(STDERR_FILENO, erase_line, sizeof erase_line - 1) < 0;
    }
}
