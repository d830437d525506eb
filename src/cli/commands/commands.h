/* The functions that carry out a request, one for each kind of command. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "cli/args/request.h"

outcome run_conversion(const request *req);
outcome run_show(const request *req);
void print_formats(void);
void print_info(void);
void print_help(void);

#endif
