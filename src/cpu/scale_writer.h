/* From the reach of some blocks to their stored scales and zero points. */
#ifndef PVI_CPU_SCALE_WRITER_H
#define PVI_CPU_SCALE_WRITER_H

#include "cpu/chain.h"
#include "cpu/reader.h"
#include "cpu/writer.h"

enum {
    PVI_MAX_BLOCKS = 512, /* that are written at once */
    PVI_BLOCK_BUFFER_BYTES = PVI_MAX_BLOCKS * 8 + PVI_SLACK_BYTES
};

typedef struct pvi_scale_writer {
    const pvi_plan *plan;
    const pvi_scale_config *config;
    double global_scale;
    pvi_chain scale_encoder;
    pvi_chain scale_decoder;
    pvi_chain zero_encoder;
    pvi_writer scales;
    pvi_writer zero_points;
    _Alignas(PVI_LINE_BYTES) uint8_t buffers[2][PVI_BLOCK_BUFFER_BYTES];
} pvi_scale_writer;

/* The grid, and the boxes below, count blocks and not components. */
void pvi_scale_writer_init(pvi_scale_writer *writer, const pvi_plan *plan,
                           const pvi_scale_config *config, const pvi_grid *grid);

void pvi_write_scales(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax reach);

#endif
