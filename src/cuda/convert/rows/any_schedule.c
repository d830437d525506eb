/* Schedules the kernel for rows of any width and alignment; any_args.h describes it. */
#include "cuda/convert/convert.h"
#include "cuda/convert/rows/any_args.h"
#include "cuda/tuning.h"
#include "plan/ownership.h"
#include "program/lookup.h"

enum {
    WORD_BITS = 32,
    LOOKUP_SOURCE_BITS = 4, /* The widest source whose results are looked up. */
    SMALL_INDEX_BITS = 4,   /* A table of 16 entries has no bank conflicts. */
    LARGE_INDEX_BITS = 8
};

/* How a row is cut into vectors. */
typedef struct vector_shape {
    int items;
    int item_length; /* The components in an item. */
    bool looks_up;
    int64_t src_alignment; /* Of the rows, in bits, and at most a sector. */
    int64_t dst_alignment;
} vector_shape;

static int64_t lowest_bit(int64_t bits) {
    return bits & -bits;
}

static int64_t vector_length(const vector_shape *shape) {
    return (int64_t)shape->items * shape->item_length;
}

/* Why the kernel cannot take the plan's layout and types, or NULL. */
static const char *find_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    if (!pvi_plan_has(plan, PVI_SRC) || pvi_plan_has(plan, PVI_LOW) ||
        dst->format.bits != conv->to.bits) {
        return "the row kernels take neither fills nor codes in two pieces";
    }
    if (dst->step[0] != conv->to.bits || plan->operand[PVI_SRC].step[0] != conv->from.bits) {
        return "the row kernels need both sides dense, and in one direction, along the same axis";
    }
    /* Components are numbered in 31 bits, with room for four sections that each overhang. */
    if (plan->rank > PVI_ROW_AXES || plan->extent[0] >= PVI_LAUNCH_COMPONENTS / 8) {
        return "the row kernels take at most 3 axes after merging, and rows of 2^28 only if "
               "aligned";
    }
    if (!pvi_is_power_of_two(conv->to.bits) || (conv->to.bits == 1 && conv->from.bits > 16)) {
        return "the destination's width is not a power of two, or needs aligned rows from this "
               "source";
    }
    if (conv->rounding == PV_ROUND_STOCHASTIC || conv->level_count > PVI_ROW_LEVELS ||
        pvi_plan_needs_f64_items(plan)) {
        return "stochastic rounding and more than 16 levels need the tile kernel, and 64-bit types "
               "need aligned rows";
    }
    return pvi_rows_alternate(plan) ? NULL : "real and imaginary parts do not alternate along rows";
}

/* A copy moves whole words, and a lookup takes as many codes at once as pay. */
static vector_shape choose_vectors(const pvi_plan *plan, const pvi_gpu_target *target) {
    const int from = plan->conv.from.bits;
    const int to = plan->conv.to.bits;
    const int64_t known_bits = pvi_min(8 * (int64_t)target->address_period, PVI_SECTOR_BITS);
    vector_shape shape = {
        .item_length = 1,
        .src_alignment = pvi_operand_alignment(plan, PVI_SRC, 1, known_bits),
        .dst_alignment = pvi_operand_alignment(plan, PVI_DST, 1, known_bits),
    };
    /* With a conjugate, an entry must hold whole complex numbers. */
    const bool holds_pairs = to <= 16 && shape.dst_alignment >= 2L * to;
    shape.looks_up = from <= LOOKUP_SOURCE_BITS && pvi_plan_fits_lookup(plan) &&
                     plan->conv.action != PVI_KEEP_BITS && (!plan->conv.conjugate || holds_pairs);
    if (pvi_plan_moves_bits(plan)) {
        shape.item_length = WORD_BITS / to;
    } else if (shape.looks_up) {
        int codes = plan->conv.conjugate ? 2 : 1;
        while (codes * to < WORD_BITS &&
               2 * codes * from <= (codes * to < 16 ? LARGE_INDEX_BITS : SMALL_INDEX_BITS)) {
            codes *= 2;
        }
        shape.item_length = codes;
    }
    shape.items = shape.item_length * pvi_max(from, to) > 16 ? 4 : 8;
    return shape;
}

/* The same for a plan whose vectors are chosen. */
static const char *find_vector_obstacle(const pvi_plan *plan, const vector_shape *shape,
                                        const pvi_gpu_target *target) {
    const int to = plan->conv.to.bits;
    const int64_t length = vector_length(shape);
    const bool starts_on_vectors = shape->dst_alignment >= length * to;
    pvi_grid rows;
    pvi_grid_begin(&rows, plan->rank, plan->extent);
    pvi_grid_set_size(&rows, 0, plan->extent[0]);
    if (shape->dst_alignment < to ||
        (to < 8 && !pvi_grid_owns_bytes(&rows, &plan->operand[PVI_DST]))) {
        return "the destination's elements are not aligned, or its rows share bytes";
    }
    /* A vector that starts before its row straddles the blocks of any parameter. */
    if (!pvi_params_suit_vectors(plan, starts_on_vectors ? length : INT64_MAX)) {
        return "a parameter changes within a few components of a row";
    }
    if (plan->rank > 1 && plan->extent[0] < PVI_ANY_ROWS_LEAST_VECTORS * length &&
        !(starts_on_vectors && plan->extent[0] % length == 0)) {
        return "the rows are too short for the row kernels";
    }
    if (target->over_pcie && length * pvi_min(plan->conv.from.bits, to) < WORD_BITS) {
        return "only the tile kernel moves such narrow codes across PCIe in wide accesses";
    }
    return NULL;
}

static pvi_any_rows_side side_of(const pvi_plan *plan, int role, pvi_sections sections) {
    const pvi_operand *operand = &plan->operand[role];
    return (pvi_any_rows_side){
        .data = operand->data,
        .start = operand->start,
        .row_step = plan->rank > 1 ? operand->step[1] : 0,
        .plane_step = plan->rank > 2 ? operand->step[2] : 0,
        .section_pitch = operand->step[sections.axis] * sections.length / 8,
        .element_bits = operand->format.bits,
        .big_endian = operand->format.big_endian,
    };
}

/* Sets the skew's mask, and returns the components of a row together with the most that can lie
 * before it in its first vector. */
static int64_t set_skew(pvi_any_rows_args *args, const pvi_plan *plan, const vector_shape *shape,
                        const pvi_gpu_target *target) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const int to = plan->conv.to.bits;
    const int64_t length = vector_length(shape);
    const bool to_sectors = length * to >= WORD_BITS && plan->roles >> PVI_FIRST_PARAM == 0 &&
                            plan->extent[0] >= PVI_SECTOR_ROW_VECTORS * length;
    const int64_t period = to_sectors ? PVI_SECTOR_BITS : length * to;
    int64_t steps = period | 8 * (int64_t)target->address_period;
    for (int axis = 1; axis < plan->rank; axis++) {
        steps |= dst->step[axis];
    }
    const int64_t grain = lowest_bit(steps);
    const int64_t first =
        (int64_t)((8 * (uintptr_t)dst->data + (uint64_t)dst->start) % (uint64_t)grain);
    args->skew_mask = (uint32_t)period - 1;
    args->skew_shift = (uint32_t)__builtin_ctz((unsigned)to);
    const int64_t unit = period >> args->skew_shift;
    return (plan->extent[0] + ((first + period - grain) >> args->skew_shift) + unit - 1) & -unit;
}

/* All of a thread's vectors have one skew, and one position within a word of the source. */
static pvi_sections choose_sections(const pvi_any_rows_args *args, const pvi_plan *plan,
                                    const int64_t *extent) {
    const int64_t period = args->skew_mask + 1;
    int64_t grain[PVI_ROW_AXES];
    for (int axis = 0; axis < plan->rank; axis++) {
        grain[axis] = pvi_max(
            WORD_BITS >> __builtin_ctzll((uint64_t)plan->operand[PVI_SRC].step[axis] | WORD_BITS),
            period >> __builtin_ctzll((uint64_t)(plan->operand[PVI_DST].step[axis] | period)));
    }
    if (extent[0] >= (int64_t)PVI_LONG_ROW_VECTORS * args->vector_length) {
        grain[0] = (int64_t)PVI_SECTION_VECTORS * args->vector_length;
    }
    return pvi_choose_sections(plan, extent, grain, PVI_ANY_SECTIONS);
}

static bool ends_inside_sectors(const pvi_plan *plan, const vector_shape *shape) {
    const int64_t row_bits = plan->extent[0] * plan->conv.to.bits;
    return plan->rank > 1 && plan->operand[PVI_DST].step[1] != row_bits &&
           (shape->dst_alignment | row_bits) % PVI_SECTOR_BITS != 0;
}

/* Whether every page within the source's span holds some of its elements. */
static bool fills_its_pages(const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_SRC].step;
    int64_t covered = plan->extent[0] * step[0];
    for (int axis = 1; axis < plan->rank; axis++) {
        if (pvi_abs(step[axis]) - covered >= 8 * (int64_t)(PVI_ANY_PAGE_BYTES - 1)) {
            return false;
        }
        covered += (plan->extent[axis] - 1) * pvi_abs(step[axis]);
    }
    return true;
}

static void set_source_span(pvi_any_rows_args *args, const pvi_plan *plan) {
    const int64_t reach = (PVI_ANY_SECTIONS - 1) * args->src.section_pitch;
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, PVI_SRC, &first_bit, &end_bit);
    args->first_byte = first_bit >> 3;
    args->end_byte = (end_bit + 7) >> 3;
    args->safe_first_byte = args->first_byte - pvi_min(reach, 0);
    args->safe_end_byte = fills_its_pages(plan) ? args->end_byte - pvi_max(reach, 0) -
                                                      (PVI_CHUNK_BITS + WORD_BITS) / 8
                                                : args->safe_first_byte;
}

/* A thread of a batch prefetches for its next turn: along a long row, or else whole rows or planes
 * ahead, so that it finds no padding there. */
static void set_prefetching(pvi_any_rows_args *args, int64_t row_vectors, int64_t plane_rows,
                            bool over_pcie) {
    const pvi_any_rows_side *src = &args->src;
    const int64_t distance = PVI_BLOCK_THREADS;
    int64_t threads = 1;
    int64_t step = args->src_vector_bits;
    if (args->has_rows && row_vectors <= 2 * distance) {
        const bool by_planes = args->has_planes && row_vectors * plane_rows <= 2 * distance;
        threads = by_planes ? row_vectors * plane_rows : row_vectors;
        step = by_planes ? src->plane_step : src->row_step;
    }
    const uint32_t steps = (uint32_t)(distance + threads - 1) / (uint32_t)threads;
    const bool goes_forward = step >= 0 && src->section_pitch >= 0;
    args->ahead_threads = steps * (uint32_t)threads;
    args->ahead_pairs = 0;
    args->ahead_bytes = steps * step / 8;
    args->ahead_end_byte =
        goes_forward && !over_pcie
            ? args->end_byte - args->ahead_bytes - (PVI_ANY_SECTIONS - 1) * src->section_pitch
            : args->first_byte;
}

/* Fills in how the threads share the rows, and where those lie. */
static pvi_sections set_layout(pvi_any_rows_args *args, const pvi_plan *plan,
                               const vector_shape *shape, const pvi_gpu_target *target) {
    const int from = plan->conv.from.bits;
    const int64_t length = vector_length(shape);
    args->vector_items = (uint32_t)shape->items;
    args->vector_length = (uint32_t)length;
    args->src_vector_bits = (uint32_t)(length * from);
    args->dst_item_bits = (uint32_t)(shape->item_length * plan->conv.to.bits);
    args->row_length = (uint32_t)plan->extent[0];
    args->edge_length = (uint32_t)((WORD_BITS + from - 1) / from);
    args->loads_vectors = (length * from == 64 || length * from == PVI_CHUNK_BITS) &&
                          shape->src_alignment >= length * from &&
                          shape->dst_alignment >= length * plan->conv.to.bits;
    args->prefetches = !target->over_pcie && ends_inside_sectors(plan, shape);

    int64_t extent[PVI_ROW_AXES] = {set_skew(args, plan, shape, target),
                                    plan->rank > 1 ? plan->extent[1] : 1,
                                    plan->rank > 2 ? plan->extent[2] : 1};
    const pvi_sections sections = choose_sections(args, plan, extent);
    args->cut_axis = (uint32_t)sections.axis;
    args->cut_extent = sections.axis == 0 ? 1 : (uint32_t)extent[sections.axis];
    args->section_length = sections.axis == 0 ? (uint32_t)sections.length : 0;
    args->section_rows = sections.axis == 0 ? 0 : (uint32_t)sections.length;
    extent[sections.axis] = sections.length;
    const int64_t vectors = extent[0] >> __builtin_ctzll((uint64_t)length);
    args->threads = (uint32_t)(vectors * extent[1] * extent[2]);
    args->has_rows = extent[1] * extent[2] > 1;
    args->has_planes = extent[2] > 1;
    args->row_vectors = pvi_make_divisor(vectors);
    args->plane_rows = pvi_make_divisor(extent[1]);
    args->planes = pvi_make_divisor(extent[2]);

    args->src = side_of(plan, PVI_SRC, sections);
    args->dst = side_of(plan, PVI_DST, sections);
    set_source_span(args, plan);
    args->pairs = (pvi_pair_arrays){NULL, NULL};
    set_prefetching(args, vectors, extent[1], target->over_pcie);
    return sections;
}

/* Fills in what happens to the items, and returns how many bytes of the arguments that uses. */
static size_t set_conversion(pvi_any_rows_args *args, const pvi_plan *plan,
                             const vector_shape *shape) {
    const size_t level_count = (size_t)plan->conv.level_count;
    args->clipped = plan->clipped;
    args->views = plan->roles >> PVI_FIRST_PARAM;
    args->half_kind = 0;
    args->lookup_entries = 0;
    pvi_bytecode_begin(&args->bytecode, plan);
    if (shape->looks_up) {
        uint64_t entries[PVI_MAX_LEVELS];
        pvi_fill_lookup(entries, plan,
                        (pvi_lookup_layout){shape->item_length, args->src.big_endian,
                                            args->dst.big_endian, false});
        args->lookup_entries = 1U << shape->item_length * plan->conv.from.bits;
        for (uint32_t index = 0; index < args->lookup_entries; index++) {
            args->lookup[index] = (uint32_t)entries[index];
        }
        pvi_bytecode_add(&args->bytecode, PVI_LOOK_UP, 0);
        return offsetof(pvi_any_rows_args, lookup) + args->lookup_entries * sizeof args->lookup[0];
    }
    pvi_bytecode_add_program(&args->bytecode, plan);
    args->half_kind = pvi_bytecode_take_half_encoding(&args->bytecode);
    memcpy(args->levels, plan->levels->value, level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, level_count);
    if (args->views != 0) {
        return offsetof(pvi_any_rows_args, params) + sizeof args->params;
    }
    return level_count ? offsetof(pvi_any_rows_args, params) : offsetof(pvi_any_rows_args, levels);
}

/* Chooses the vectors, or returns why the kernel cannot take the plan. */
static const char *try_plan(vector_shape *shape, const pvi_plan *plan,
                            const pvi_gpu_target *target) {
    const char *obstacle = find_obstacle(plan);
    if (obstacle) {
        return obstacle;
    }
    *shape = choose_vectors(plan, target);
    return find_vector_obstacle(plan, shape, target);
}

pv_status pvi_schedule_any_rows(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    /* The parameters' addresses are in a union, and come last. */
    static const uint16_t addresses[] = {
        offsetof(pvi_any_rows_args, src.data), offsetof(pvi_any_rows_args, dst.data),
        offsetof(pvi_any_rows_args, clipped), PVI_ROW_PARAM_ADDRESSES(pvi_any_rows_args)};
    pvi_plan split;
    vector_shape shape;
    const char *obstacle = try_plan(&shape, plan, &scheduler->target);
    if (obstacle && pvi_plan_split_odd_blocks(&split, plan, INT64_MAX, PVI_ROW_AXES) &&
        !try_plan(&shape, &split, &scheduler->target)) {
        plan = &split;
        obstacle = NULL;
    }
    *taken = false;
    if (obstacle) {
        pvi_note_reason(scheduler, obstacle);
        return PV_OK;
    }
    pvi_any_rows_args args;
    const pvi_sections sections = set_layout(&args, plan, &shape, &scheduler->target);
    const size_t used_bytes = set_conversion(&args, plan, &shape);
    *taken = args.views == 0 || pvi_make_row_params(&args.params, plan, sections);
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_ANY_ROWS, 0, 0},
        .blocks = (args.threads + PVI_BLOCK_THREADS - 1) / PVI_BLOCK_THREADS,
        .shared_bytes = PVI_ANY_SHARED_BYTES + (args.views != 0 ? PVI_ANY_PARAM_BYTES : 0),
        .args = &args,
        .args_bytes = (uint32_t)used_bytes,
        .address_count = PVI_COUNT_OF(addresses) - (args.views != 0 ? 0 : PVI_PARAM_COUNT),
        .addresses = addresses,
    };
    return *taken ? scheduler->emit(scheduler, &launch) : PV_OK;
}

uint32_t pvi_any_rows_repeat(pvi_any_rows_args *args, pvi_pair_arrays pairs, int64_t count) {
    args->pairs = pairs;
    args->has_rows = args->has_planes = true;
    args->ahead_pairs = PVI_PAIRS_AHEAD_THREADS / args->threads;
    args->ahead_threads = args->ahead_pairs * args->threads;
    args->ahead_end_byte += args->ahead_end_byte == args->first_byte ? 0 : args->ahead_bytes;
    return args->threads *= (uint32_t)count;
}
