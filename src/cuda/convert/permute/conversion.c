/* Decides what the permute kernel's units hold, and in which phase they are converted. */
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"
#include "program/lookup.h"

enum {
    EACH_BYTE = 0x01010101
};

static int32_t unit_bits_for(int bits) {
    return bits <= 8 ? 8 : bits <= 16 ? 16 : bits <= 32 ? 32 : 64;
}

/* Planes need rows that end before the major axis, and are long enough to be worth that. */
static bool suits_planes(const pvi_permute_builder *b) {
    const pvi_permute_shape *shape = b->shape;
    const int axes = (int)pvi_min(shape->major_axis, b->dense_axes);
    return shape->from_bits < 8 && pvi_is_power_of_two(shape->from_bits) && shape->to_bits <= 16 &&
           shape->minor_axis < 0 && axes > 0 && pvi_abs(shape->major_step) == shape->from_bits &&
           (pvi_run_length(b->plan, axes) * shape->to_bits >= PVI_PERMUTE_LEAST_PLANE_ROW_BITS ||
            pvi_operand_alignment(b->plan, PVI_DST, axes, PVI_CHUNK_BITS) == PVI_CHUNK_BITS);
}

/* Only a conversion with no numbers counts, since those must not change a compiled kernel. Signed
 * codes and results rise evenly once their top bits are flipped. */
static bool find_affine(pvi_permute_affine *affine, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->to.bits > 8 || (conv->action != PVI_EXACT && conv->action != PVI_KEEP_BITS)) {
        return false;
    }
    uint64_t results[PVI_MAX_LEVELS];
    pvi_fill_lookup(results, plan, (pvi_lookup_layout){.codes = 1});
    const uint32_t flip = conv->from.family == PVI_SIGNED ? 1U << pvi_top_bit(conv->from) : 0;
    const uint32_t flip_result = conv->to.family == PVI_SIGNED ? 1U << pvi_top_bit(conv->to) : 0;
    const uint32_t base = (uint32_t)results[flip] ^ flip_result;
    const uint32_t step = ((uint32_t)results[flip ^ 1] ^ flip_result) - base;
    for (uint32_t code = 0; code >> conv->from.bits == 0; code++) {
        if ((((code ^ flip) * step + base) ^ flip_result) != results[code]) {
            return false;
        }
    }
    *affine =
        (pvi_permute_affine){0, flip * EACH_BYTE, step, base * EACH_BYTE, flip_result * EACH_BYTE};
    return true;
}

bool pvi_permute_set_conversion(const pvi_permute_builder *b, pvi_kernel *kernel) {
    const pvi_plan *plan = b->plan;
    const pvi_conversion *conv = &plan->conv;
    pvi_permute_args *args = b->args;
    pvi_permute_shape *shape = b->shape;
    const bool may_have_planes = suits_planes(b);
    const bool is_affine = may_have_planes && find_affine(&args->affine, plan);
    const bool has_planes = is_affine || (may_have_planes && (b->is_compiled || conv->to.bits > 8));
    pvi_bytecode_begin(&args->bytecode, plan);
    /* A built-in instance leaves other bits above each code, which the wider floats and the signed
     * integers ignore. */
    const bool reads_above = conv->level_count != 0 || conv->from.family == PVI_UNSIGNED ||
                             conv->from.family == PVI_SIGN ||
                             (pvi_is_float(conv->from) && conv->from.bits <= 8);
    const int clean_bits =
        conv->to.bits > unit_bits_for(conv->from.bits) ? unit_bits_for(conv->from.bits) : 32;
    if (!b->is_compiled && !has_planes && reads_above && conv->action != PVI_KEEP_BITS &&
        conv->from.bits < clean_bits) {
        pvi_bytecode_add(&args->bytecode, PVI_MASK, (uint32_t)pvi_mask(conv->from.bits));
    }
    if (!is_affine) {
        pvi_bytecode_add_program(&args->bytecode, plan);
    }
    memcpy(args->levels, plan->levels->value, (size_t)conv->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, (size_t)conv->level_count);
    args->affine.mask = has_planes ? (uint32_t)pvi_mask(conv->from.bits) * EACH_BYTE : 0;
    shape->planes = has_planes ? 8 / conv->from.bits : 1;
    shape->table_byte = args->bytecode.needs_tables ? PVI_TABLES_BYTES + 16 : 0;

    const int from = has_planes ? PVI_PERMUTE_BUILT_PLANES : unit_bits_for(conv->from.bits);
    *kernel = (pvi_kernel){PVI_KERNEL_PERMUTE, (uint8_t)from, conv->to.bits};
    shape->form = pvi_permute_built_form(from, conv->to.bits);
    if (b->is_compiled) {
        shape->form.in_f64 = args->bytecode.in_f64;
        shape->form.is_affine = is_affine;
        shape->form.vectors = 1;
    }
    /* Without planes, the built-in tile kernel does better with several narrow codes in an item. */
    const bool moves_bytes_singly = !has_planes && conv->from.bits < 8 && conv->to.bits <= 16;
    return args->bytecode.rows_can_run && shape->form.in_f64 == args->bytecode.in_f64 &&
           (b->is_compiled || (PVI_PERMUTE_BUILT(from, conv->to.bits) && !moves_bytes_singly));
}
