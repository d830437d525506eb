/* Lays out a tile's scales, zero points and offsets in shared memory: see pvi_shared_param. */
#include "cuda/convert/tile/builder.h"

static void set_shared_param(pvi_tile_builder *b, int which) {
    const pvi_tiling *tiling = b->tiling;
    const int role = PVI_FIRST_PARAM + which;
    pvi_shared_param *layout = &b->args->shared_param[which];
    int64_t step[PVI_KERNEL_AXES] = {0};
    int shift[PVI_KERNEL_AXES] = {0};
    int64_t bytes = tiling->entry_bytes;
    /* The groups: how many entries one fragment has along the items' axis. */
    int64_t fragment_entries = 1;
    for (int i = 0; i < PVI_TILE_AXES; i++) {
        const int axis = b->axes[i];
        int64_t entries = 1;
        if (axis >= 0 && pvi_plan_has(b->plan, role) && b->plan->operand[role].step[axis] != 0) {
            const int fragment_shift = __builtin_ctz(b->args->fragment_spacing[i]);
            const bool is_striped = axis == tiling->item_axis && fragment_shift == 0;
            shift[axis] = is_striped ? 0 : pvi_tiling_param_shift(tiling, role, axis);
            layout->shift[i] = (uint32_t)pvi_max(shift[axis], fragment_shift);
            step[axis] = bytes;
            layout->step[i] = (uint32_t)bytes;
            entries = ((tiling->tile[axis] - 1) >> layout->shift[i]) + 1;
            fragment_entries <<= layout->shift[i] - shift[axis];
            layout->axes |= (uint32_t)(tiling->tile[axis] > 1) << i;
        }
        layout->entries[i] = pvi_make_divisor(entries);
        bytes *= entries;
    }
    step[tiling->item_axis] = fragment_entries > 1 ? bytes : step[tiling->item_axis];
    layout->first_axis = layout->axes ? (uint32_t)__builtin_ctz(layout->axes) : 0;
    layout->group_entries = pvi_make_divisor(bytes / tiling->entry_bytes);
    layout->is_simple = pvi_is_power_of_two(layout->axes) && fragment_entries == 1 &&
                        !b->args->bytecode.in_f64 && b->plan->operand[role].format.bits <= 32 &&
                        !(which == PVI_SCALE && b->plan->conv.has[PVI_GLOBAL_SCALE]);
    layout->item_shift = (uint32_t)shift[tiling->item_axis];
    for (int item = 0; item < tiling->items; item++) {
        const int64_t along = (int64_t)(item >> b->args->minor_shift) * b->item_spacing;
        const int64_t offset = ((item & (tiling->minor_items - 1)) >> shift[0]) * step[0] +
                               (along >> layout->item_shift) * step[tiling->item_axis];
        layout->item[item] = (uint16_t)offset;
        layout->items_differ |= offset != 0;
    }
    layout->count = (uint32_t)(bytes * fragment_entries / tiling->entry_bytes);
    layout->start_byte = (uint32_t)pvi_tile_reserve(b, bytes * fragment_entries);
    b->args->has_shared_params = true;
}

bool pvi_tile_set_params(pvi_tile_builder *b) {
    if (!pvi_make_kernel_params(b->args->param, &b->args->global_scale, b->plan, b->axes)) {
        return false;
    }
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        if (b->args->param[which].source.data ||
            (which == PVI_SCALE && b->args->global_scale.data)) {
            set_shared_param(b, which);
        }
        for (int i = 0; b->args->param[which].source.data && i < PVI_KERNEL_AXES; i++) {
            b->args->param_axes |= (uint16_t)((b->args->param[which].step[i] != 0) << i);
        }
    }
    return true;
}
