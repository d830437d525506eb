/* Prints the command's messages, and rewords the library's in terms of the command's options. */
#include "cli/base/report.h"

#include "cli/base/progress.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* What the command calls the things that the library's messages name. */
static const char *const glossary[][2] = {
    {"pv_convert", "convert"},
    {"pv_unpack", "unpack"},
    {"pv_pack", "pack"},
    {"pv_promote", "promote"},
    {"pv_quantize", "quantize"},
    {"pv_compute_scales", "--compute"},
    {"pv_quantize_auto", "--compute"},
    {"PV_METHOD_ABSMAX", "--compute absmax"},
    {"PV_METHOD_MINMAX", "--compute minmax"},
    {"PV_METHOD_MX", "--compute mx"},
    {"PV_METHOD_RANGE", "--compute range"},
    {"PV_MISSING", "--missing"},
    {"PV_ALIGN_MSB", "--align-msb"},
    {"PV_SCALE_IS_GAIN", "--gain"},
    {"zero_point", "the zero point"},
    {"global_scale", "the global scale"},
    {"level_count", "the number of --levels"},
    {"dst", "destination"},
    {"src", "source"},
};

void report(const char *format, ...) {
    va_list arguments;
    progress_erase();
    (void)fputs("pitchview: ", stderr);
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
}

static const char *translate(const char *word, size_t length) {
    for (size_t i = 0; i < sizeof glossary / sizeof glossary[0]; i++) {
        if (strlen(glossary[i][0]) == length && memcmp(glossary[i][0], word, length) == 0) {
            return glossary[i][1];
        }
    }
    return NULL;
}

void report_library_error(const char *subject) {
    char text[1024] = "";
    for (const char *rest = pv_last_error(); *rest != '\0';) {
        const size_t letters = strcspn(rest, " ,;:");
        const size_t length = letters > 0 ? letters : 1;
        const char *ours = translate(rest, length);
        const size_t used = strlen(text);
        (void)snprintf(text + used, sizeof text - used, "%.*s", (int)(ours ? strlen(ours) : length),
                       ours ? ours : rest);
        rest += length;
    }
    report("%s%s%s", subject ? subject : "", subject ? ": " : "", text);
}

outcome check_system(int error, const char *verb, const char *name) {
    return error == 0 ? DONE : FAIL("cannot %s %s: %s", verb, name, strerror(error));
}

const char *shape_text(int rank, const int64_t *extent, char text[SHAPE_TEXT_SIZE]) {
    int used = snprintf(text, SHAPE_TEXT_SIZE, "[");
    for (int axis = 0; axis < rank; axis++) {
        used += snprintf(text + used, (size_t)(SHAPE_TEXT_SIZE - used), "%s%" PRId64,
                         axis ? ", " : "", extent[axis]);
    }
    (void)snprintf(text + used, (size_t)(SHAPE_TEXT_SIZE - used), "]");
    return text;
}
