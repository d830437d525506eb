/* Decides which of each kernel's arguments stay live: see cuda/device/live.h. The kernel must read
 * all that is marked here through live() or from_launch(). Marking less gives the same results, but
 * then more jobs need a kernel of their own. */
#include "cuda/convert/any_rows/args.h"
#include "cuda/convert/permute/args.h"
#include "cuda/convert/records/args.h"
#include "cuda/convert/rows/args.h"
#include "cuda/convert/tile/args.h"
#include "cuda/device/live.h"
#include "cuda/jit/source.h"
#include "cuda/reduce/args.h"

#define MARK(argument) memset((void *)&(argument), PVI_LIVE_BYTE, sizeof(argument))

/* A kernel tests some addresses against NULL, which stays a constant. */
#define MARK_ADDRESS(address) ((address) ? memset((void *)&(address), PVI_LIVE_BYTE, 8) : NULL)

static bool is_one(const pvi_divisor *divisor) {
    return divisor->minus_value == UINT32_MAX;
}

static void mark_bytecode(pvi_bytecode *bytecode) {
    for (uint32_t at = 0; at < bytecode->length && !bytecode->in_f64; at++) {
        const uint32_t opcode = bytecode->instruction[at].opcode;
        if (opcode == PVI_ADD_NUMBER || opcode == PVI_MULTIPLY_NUMBER ||
            opcode == PVI_DIVIDE_NUMBER || opcode == PVI_TO_SIGNED_PLUS_NUMBER) {
            MARK(bytecode->instruction[at].operand);
        }
    }
    MARK(bytecode->f64_number);
    MARK(bytecode->masked_zero);
    MARK(bytecode->reciprocal);
    MARK_ADDRESS(bytecode->table);
    MARK(bytecode->conv.addend);
    MARK(bytecode->conv.number);
    MARK(bytecode->conv.key);
}

static void mark_params(pvi_kernel_param *params, pvi_param_source *global_scale) {
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        MARK_ADDRESS(params[which].source.data);
        MARK(params[which].source.start);
    }
    MARK_ADDRESS(global_scale->data);
}

static void mark_row_params(pvi_row_params *params) {
    mark_params(params->param, &params->global_scale);
    MARK(params->section_step);
}

/* The destination moves on every axis that the job has, so its pitches show which is outermost. */
static void mark_row_layout(pvi_row_layout *layout) {
    const int outermost = layout->dst.plane_pitch ? 2 : layout->dst.row_pitch ? 1 : 0;
    MARK_ADDRESS(layout->src.data);
    MARK_ADDRESS(layout->dst.data);
    MARK(layout->threads);
    if (outermost == 0) {
        MARK(layout->row_vectors);
    } else if (outermost == 1) {
        MARK(layout->plane_rows);
    }
    if (layout->is_cut[outermost]) {
        MARK(layout->cut_extent);
        MARK(layout->section_extent);
        MARK(layout->src.section_pitch);
        MARK(layout->dst.section_pitch);
    }
}

static void mark_rows(pvi_rows_args *args) {
    mark_row_layout(&args->layout);
    mark_bytecode(&args->bytecode);
    mark_row_params(&args->params);
    MARK_ADDRESS(args->clipped);
    MARK(args->levels);
    MARK(args->level_codes);
}

static void mark_lookup(pvi_lookup_args *args) {
    mark_row_layout(&args->layout);
    MARK(args->table);
}

static void mark_array(pvi_kernel_array *array) {
    MARK_ADDRESS(array->data);
    MARK(array->start);
    MARK(array->first_byte);
    MARK(array->end_byte);
}

static void mark_indices(pvi_kernel_indices *indices) {
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        MARK_ADDRESS(indices->index[which].data);
        MARK(indices->index[which].limit);
    }
}

static void mark_any_rows(pvi_any_rows_args *args) {
    const uint32_t outermost = args->rank - 1;
    MARK(args->threads);
    if (outermost < args->run_axes) {
        MARK(args->run_vectors);
        MARK(args->run_length);
    } else {
        MARK(args->axis[outermost].count);
    }
    if (outermost == args->section_axis) {
        MARK(args->section_extent);
        MARK(args->section_length);
        MARK(args->per_section);
        MARK(args->src.section_pitch);
        MARK(args->dst.section_pitch);
    }
    mark_array(&args->src.array);
    mark_array(&args->dst.array);
    mark_indices(&args->indices);
    MARK(args->bytecode.conv.fill);
    MARK_ADDRESS(args->clipped);
    mark_bytecode(&args->bytecode);
    MARK(args->levels);
    MARK(args->level_codes);
    if (args->views != 0) {
        mark_row_params(&args->params);
    } else {
        MARK(args->lookup);
    }
}

static void mark_permute(pvi_permute_args *args) {
    if (args->outermost_place < args->grid_axes) {
        MARK(args->grid[args->outermost_place].tiles);
        MARK(args->grid[args->outermost_place].last);
    }
    mark_array(&args->src);
    mark_array(&args->dst);
    mark_bytecode(&args->bytecode);
    MARK(args->levels);
    MARK(args->level_codes);
}

static void mark_tile_rows(pvi_tile_rows *rows) {
    MARK_ADDRESS(rows->data);
    MARK(rows->start);
    MARK(rows->first_byte);
    MARK(rows->end_byte);
}

/* The grid is live on each axis that has several tiles, so the passes of a job share one kernel. */
static void mark_tile(pvi_tile_args *args) {
    for (int i = 0; i < PVI_KERNEL_AXES; i++) {
        pvi_tile_axis *axis = &args->axis[i];
        if (axis->extent > axis->tile) {
            MARK(axis->extent);
            MARK(axis->first_origin);
            MARK(axis->origin_step);
            MARK(axis->tiles);
            MARK(axis->tiles_inside);
        } else {
            axis->tiles_inside = pvi_make_divisor(1);
        }
    }
    MARK(args->long_blocks);
    MARK(args->apart);
    MARK(args->block_tiles);
    MARK(args->ordinal_start);
    MARK_ADDRESS(args->clipped);
    mark_tile_rows(&args->in);
    mark_tile_rows(&args->out);
    mark_bytecode(&args->bytecode);
    mark_params(args->param, &args->global_scale);
    if (args->reads_low) {
        mark_tile_rows(&args->extra.low.in);
    } else if (!args->writes_low) {
        MARK(args->extra);
    }
}

static void mark_record_grid(pvi_record_grid *grid) {
    MARK_ADDRESS(grid->bytes.data);
    MARK_ADDRESS(grid->values.data);
    MARK(grid->threads);
    MARK(grid->rows);
    MARK(grid->last_group);
    MARK(grid->last_length);
    MARK(grid->last_bytes);
    mark_indices(&grid->indices);
}

static void mark_plain_records(pvi_plain_record_args *args) {
    mark_record_grid(&args->grid);
    MARK_ADDRESS(args->clipped);
    mark_bytecode(&args->bytecode);
    mark_params(args->param, &(pvi_param_source){0});
}

static void mark_scaled_records(pvi_scaled_record_args *args) {
    mark_record_grid(&args->grid);
    MARK_ADDRESS(args->clipped);
}

static void mark_scale_store(pvi_scale_store *scale_store) {
    MARK_ADDRESS(scale_store->scale.array.data);
    MARK_ADDRESS(scale_store->zero_point.array.data);
    MARK_ADDRESS(scale_store->global_scale.data);
    MARK(scale_store->global_number);
}

static void mark_fused(pvi_fused_args *args) {
    MARK_ADDRESS(args->src.array.data);
    MARK_ADDRESS(args->dst.data);
    MARK_ADDRESS(args->clipped);
    MARK(args->spans);
    mark_indices(&args->indices);
    if (is_one(&args->plane_rows)) {
        MARK(args->row_length);
        MARK(args->row_spans);
    } else {
        MARK(args->plane_rows);
    }
    mark_scale_store(&args->scale_store);
    mark_bytecode(&args->bytecode);
}

void pvi_mark_live(pvi_kernel_family family, void *args) {
    switch (family) {
    case PVI_KERNEL_ROWS:
        mark_rows(args);
        break;
    case PVI_KERNEL_LOOKUP:
        mark_lookup(args);
        break;
    case PVI_KERNEL_ANY_ROWS:
        mark_any_rows(args);
        break;
    case PVI_KERNEL_PERMUTE:
        mark_permute(args);
        break;
    case PVI_KERNEL_DECODE_PLAIN:
    case PVI_KERNEL_ENCODE_PLAIN:
        mark_plain_records(args);
        break;
    case PVI_KERNEL_DECODE_SCALED:
    case PVI_KERNEL_ENCODE_SCALED:
        mark_scaled_records(args);
        break;
    case PVI_KERNEL_FUSED_SHORT:
    case PVI_KERNEL_FUSED_LONG:
        mark_fused(args);
        break;
    default:
        mark_tile(args);
    }
}
