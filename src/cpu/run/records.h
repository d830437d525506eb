/* The workers for a plan with records. */
#ifndef PVI_CPU_RUN_RECORDS_H
#define PVI_CPU_RUN_RECORDS_H

#include "cpu/run/workspace.h"

/* As pvi_pipeline_run(), for the workspace's pipeline. The reader or the writer on the side of the
 * records moves their bytes, and record_tile.h turns those into lanes or back. */
void pvi_run_record_tiles(pvi_workspace *workspace, const pvi_box *region);

#endif
