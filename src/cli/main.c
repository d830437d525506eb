/* The entry point of the pitchview command: it parses the arguments and runs what they ask for. */
#include "cli/commands/commands.h"
#include "cli/stream/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* If standard input, output or error were closed, an output file would take its descriptor, and our
 * messages would go into that file. So /dev/null takes the place of a closed one. It is opened in
 * the wrong direction, so that using it still fails. */
static void reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0) {
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

static outcome run_command(const request *req) {
    switch (req->command) {
    case COMMAND_SHOW:
        return run_show(req);
    case COMMAND_FORMATS:
        print_formats();
        return DONE;
    case COMMAND_INFO:
        print_info();
        return DONE;
    case COMMAND_HELP:
        print_help();
        return DONE;
    case COMMAND_VERSION:
        printf("pitchview %s\n", pv_version());
        return DONE;
    default:
        return run_conversion(req);
    }
}

static outcome run_program(int argc, char **argv) {
    request req;
    TRY(request_parse(&req, argc, argv));
    TRY(run_command(&req));
    const bool printed = fflush(stdout) == 0 && !ferror(stdout);
    return printed ? DONE : check_system(errno != 0 ? errno : EIO, "write", "standard output");
}

int main(int argc, char **argv) {
    reserve_standard_descriptors();
    sink_handle_signals();
    return (int)run_program(argc, argv);
}
