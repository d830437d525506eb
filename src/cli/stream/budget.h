/* How the command shares out the memory that --memory allows. */
#ifndef CLI_STREAM_BUDGET_H
#define CLI_STREAM_BUDGET_H

#include "cli/args/request.h"

/* How the bytes of --memory are shared out. The rest is for the program itself. */
typedef struct budget {
    int64_t work_bytes;  /* the tiles, and whatever is held of pipes */
    int64_t held_bytes;  /* the most of work_bytes that one held pipe may take */
    int64_t table_bytes; /* ranges and scales of blocks that span tiles, or a picture */
    int64_t tile_bytes;  /* a tile's usual size, which suits the caches */
    int64_t gap_bytes;   /* the longest gap that is cheaper to move than to skip */
} budget;

budget budget_of(const request *req);

#endif
