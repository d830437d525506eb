/* pitchview formats: lists the formats that have names. */
#include "cli/commands/commands.h"

#include <stdio.h>

void print_formats(void) {
    pv_format_info info;
    printf("%-12s  values  bytes\n", "name");
    for (int32_t i = 0; pv_format_name(i) && pv_format_describe(&info, pv_format_name(i)) == PV_OK;
         i++) {
        printf("%-12s  %6d  %5d  %s%s\n", info.name, info.group_values, info.group_bytes,
               info.summary, info.flags & PV_FORMAT_ENCODES ? "" : " (read only)");
    }
    puts("\nGenICam's and V4L2's names work too, as does a record of your own, such as\n"
         "record:2:u11-15,u5-10,u0-4 for rgb565: its bytes, and then the bits of each value.");
}
