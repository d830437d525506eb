#include "cpu/run/records.h"

#include "cpu/run/prefetch.h"
#include "plan/records.h"

enum {
    NO_KIND = -1
};

/* A tile, as a box of values and as one of the records' bytes. */
typedef struct located_tile {
    pvi_box box;
    int64_t bit;
    int64_t byte_extent[PVI_MAX_AXES];
    int64_t rows;
    int64_t row_records;
} located_tile;

static void locate(located_tile *tile, const pvi_plan *plan) {
    const pvi_operand *records = &plan->operand[plan->record_role];
    const pvi_record *record = plan->record;
    const int64_t length = tile->box.extent[0];
    const int64_t whole = pvi_quotient(length, record->length);
    tile->row_records = whole + (whole * record->length < length);
    tile->byte_extent[0] =
        whole == tile->row_records ? whole * record->bytes : pvi_record_row_bytes(record, length);
    tile->bit =
        records->start + pvi_quotient(tile->box.first[0], records->block[0]) * records->step[0];
    tile->rows = 1;
    for (int axis = 1; axis < plan->rank; axis++) {
        tile->bit += tile->box.first[axis] * records->step[axis];
        tile->byte_extent[axis] = tile->box.extent[axis];
        tile->rows *= tile->box.extent[axis];
    }
}

/* Returns the kind of lanes that decoding makes to do the chain's work too, or NO_KIND. */
static int direct_kind(const pvi_pipeline *pipeline) {
    const pvi_chain *chain = &pipeline->chain;
    if (chain->count == 0) {
        return PVI_LANE_F32;
    }
    const pvi_stage *stage = chain->stage;
    const bool makes_halves = pipeline->plan->record->is_scaled && chain->count == 1 &&
                              stage->run == chain->kernels->encode &&
                              pvi_is_half(stage->floats.kind);
    return makes_halves ? stage->floats.kind : NO_KIND;
}

static void decode(pvi_pipeline *pipeline, const located_tile *at, const pvi_record_tile *tile) {
    const pvi_writer *writer = &pipeline->writer;
    const uint8_t *bytes =
        pvi_read(&pipeline->reader, at->bit, at->byte_extent, tile->rows * tile->row_bytes,
                 tile->buffers->bytes[0], tile->buffers->bytes[1]);
    const int kind = direct_kind(pipeline);
    if (kind != NO_KIND && pipeline->schedule->dst.is_lanes) {
        uint8_t *data = writer->data + (pvi_tile_bit(pipeline, &at->box, PVI_DST) >> 3);
        const bool may_stream = writer->is_aligned && (uintptr_t)data % PVI_SEGMENT_BYTES == 0;
        if ((!writer->streams || may_stream) && pvi_decodes_in_place(tile)) {
            (void)pvi_decode_tile(tile, bytes, (pvi_record_target){data, kind, writer->streams});
            return;
        }
    }
    pvi_pipeline_write(pipeline, &at->box, tile->rows * tile->row_values,
                       pvi_decode_tile(tile, bytes, (pvi_record_target){.kind = PVI_LANE_F32}));
}

static void encode(pvi_pipeline *pipeline, const located_tile *at, const pvi_record_tile *tile) {
    pvi_record_buffers *buffers = tile->buffers;
    const int64_t count = tile->rows * tile->row_values;
    const int64_t byte_count = tile->rows * tile->row_bytes;
    const uint8_t *lanes =
        pvi_chain_run(&pipeline->chain, pvi_pipeline_read(pipeline, &at->box, count), count,
                      pipeline->buffers, NULL);
    const uint8_t *old = NULL;
    if (tile->tables->record.has_gaps ||
        tile->row_values != tile->row_records * tile->tables->record.length) {
        old = pvi_read(&pipeline->low_reader, at->bit, at->byte_extent, byte_count,
                       buffers->bytes[2], buffers->bytes[1]);
    }
    const uint8_t *bytes =
        pvi_encode_tile(tile, lanes, old, pipeline->plan->clipped ? &pipeline->clipped : NULL);
    pvi_write(&pipeline->writer, at->bit, at->byte_extent, byte_count, bytes, buffers->bytes[2]);
}

/* The records' kernel prefetches the source, unless the chain reads more of it. */
static void prefetch(pvi_pipeline *pipeline, const located_tile *next, pvi_record_tile *tile) {
    const pvi_plan *plan = pipeline->plan;
    const bool encodes = plan->record_role == PVI_DST;
    const int64_t values_bit = pvi_tile_bit(pipeline, &next->box, pvi_values_role(plan));
    if (encodes && plan->conv.from.bits > 8 * plan->record->lane_bytes) {
        pvi_pipeline_prefetch_src(pipeline, values_bit, next->box.extent,
                                  tile->rows * tile->row_values);
    } else if (pvi_has_rows_ahead(pipeline)) {
        tile->ahead = pvi_prefetch_rows_later(pipeline->rows_ahead, tile->rows * tile->row_values,
                                              pvi_tile_prefetches(tile));
    } else {
        tile->ahead = pvi_prefetch_later(
            &pipeline->schedule->src_prefetching, (uintptr_t)pipeline->reader.source.data,
            encodes ? values_bit : next->bit, encodes ? next->box.extent : next->byte_extent,
            pvi_tile_prefetches(tile));
    }
    if (!pipeline->writer.streams) {
        pvi_prefetch(&pipeline->schedule->dst_prefetching, (uintptr_t)pipeline->writer.data,
                     encodes ? next->bit : values_bit,
                     encodes ? next->byte_extent : next->box.extent);
    }
}

static bool find_next(located_tile *next, const located_tile *at, const pvi_pipeline *pipeline,
                      const pvi_box *region) {
    next->box = at->box;
    if (!pvi_grid_next(&pipeline->schedule->tiles, region, &next->box)) {
        return false;
    }
    locate(next, pipeline->plan);
    return true;
}

void pvi_run_record_tiles(pvi_workspace *workspace, const pvi_box *region) {
    pvi_pipeline *pipeline = &workspace->pipeline;
    const pvi_plan *plan = pipeline->plan;
    const pvi_grid *grid = &pipeline->schedule->tiles;
    const bool encodes = plan->record_role == PVI_DST;
    pvi_record_tile tile = {
        .kernels = pipeline->chain.kernels,
        .tables = pvi_record_tables_for(&workspace->record_cache, plan->record, encodes),
        .buffers = &workspace->record_buffers,
    };
    located_tile both[2];
    both[0].box = (pvi_box){0};
    pvi_grid_first(grid, region, &both[0].box);
    locate(&both[0], plan);
    for (int turn = 0, has_next = true; has_next; turn ^= 1) {
        const located_tile *at = &both[turn];
        located_tile *next = &both[turn ^ 1];
        tile.rows = at->rows;
        tile.row_values = at->box.extent[0];
        tile.row_records = at->row_records;
        tile.row_bytes = at->byte_extent[0];
        tile.ahead = (pvi_prefetch_cursor){(uintptr_t)&tile, 0};
        has_next = find_next(next, at, pipeline, region);
        if ((has_next || pvi_has_rows_ahead(pipeline)) && pipeline->schedule->prefetches) {
            prefetch(pipeline, has_next ? next : at, &tile);
        }
        pvi_pipeline_load_params(pipeline, &at->box);
        (encodes ? encode : decode)(pipeline, at, &tile);
    }
}
