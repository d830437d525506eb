/* The images of a tile's parameters. */
#include "cuda/convert/tile/builder.h"

static void set_param_image(pvi_tile_builder *b, int which) {
    const pvi_tiling *tiling = b->tiling;
    const int role = PVI_FIRST_PARAM + which;
    pvi_param_image *image = &b->args->image[which];
    int64_t step[PVI_KERNEL_AXES] = {0};
    int shift[PVI_KERNEL_AXES] = {0};
    int64_t bytes = tiling->entry_bytes;
    int64_t slot_entries = 1; /* along the items' axis, where those are kept apart */
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        const int axis = b->axes[i];
        int64_t entries = 1;
        if (axis >= 0 && pvi_plan_has(b->plan, role) && b->plan->operand[role].step[axis] != 0) {
            const int slot_shift = __builtin_ctz(b->args->slot_spacing[i]);
            const bool is_spread = axis == tiling->item_axis && slot_shift == 0;
            shift[axis] = is_spread ? 0 : pvi_tiling_param_shift(tiling, role, axis);
            image->shift[i] = (uint32_t)pvi_max(shift[axis], slot_shift);
            step[axis] = bytes;
            image->step[i] = (uint32_t)bytes;
            entries = ((tiling->tile[axis] - 1) >> image->shift[i]) + 1;
            slot_entries <<= image->shift[i] - shift[axis];
            image->axes |= (uint32_t)(tiling->tile[axis] > 1) << i;
        }
        image->entries[i] = pvi_make_divisor(entries);
        bytes *= entries;
    }
    step[tiling->item_axis] = slot_entries > 1 ? bytes : step[tiling->item_axis];
    image->first_axis = image->axes ? (uint32_t)__builtin_ctz(image->axes) : 0;
    image->group_entries = pvi_make_divisor(bytes / tiling->entry_bytes);
    image->is_simple = pvi_is_power_of_two(image->axes) && slot_entries == 1 &&
                       !b->args->bytecode.in_f64 && b->plan->operand[role].format.bits <= 32 &&
                       !(which == PVI_SCALE && b->plan->conv.has[PVI_GLOBAL_SCALE]);
    image->item_shift = (uint32_t)shift[tiling->item_axis];
    for (int item = 0; item < tiling->items; item++) {
        const int64_t along = (int64_t)(item >> b->args->minor_shift) * b->item_spacing;
        const int64_t offset = ((item & (tiling->minor_items - 1)) >> shift[0]) * step[0] +
                               (along >> image->item_shift) * step[tiling->item_axis];
        image->item[item] = (uint16_t)offset;
        image->items_differ |= offset != 0;
    }
    image->count = (uint32_t)(bytes * slot_entries / tiling->entry_bytes);
    image->start_byte = (uint32_t)pvi_tile_reserve(b, bytes * slot_entries);
    b->args->has_param_images = true;
}

bool pvi_tile_set_params(pvi_tile_builder *b) {
    if (!pvi_make_kernel_params(b->args->param, &b->args->global_scale, b->plan, b->axes)) {
        return false;
    }
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        if (b->args->param[which].source.data ||
            (which == PVI_SCALE && b->args->global_scale.data)) {
            set_param_image(b, which);
        }
        for (int i = 0; b->args->param[which].source.data && i < PVI_KERNEL_AXES; i++) {
            b->args->param_axes |= (uint16_t)((b->args->param[which].step[i] != 0) << i);
        }
    }
    return true;
}
