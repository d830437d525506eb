/* Schedules the kernel for any rows; args.h describes it. */
#include "cuda/convert/any_rows/builder.h"
#include "cuda/tuning.h"
#include "program/lookup.h"

enum {
    LEAST_PAGE_BYTES = 4096
};

static pvi_any_side side_of(const pvi_plan *plan, int role, pvi_sections sections) {
    const pvi_operand *operand = &plan->operand[role];
    return (pvi_any_side){pvi_kernel_array_of(plan, role),
                          operand->step[sections.axis] * sections.length / 8, operand->format};
}

/* `given` is the plan before its rows were lengthened by their padding. */
static void set_threads(pvi_any_rows_args *args, const pvi_plan *plan, const pvi_plan *given,
                        const pvi_any_cut *cut) {
    const pvi_sections sections = cut->sections;
    const int64_t columns = pvi_max(cut->columns, 1);
    args->threads = (uint32_t)cut->threads;
    args->run_vectors = pvi_make_divisor(cut->run_vectors);
    args->rank = (uint32_t)plan->rank;
    args->item_views = cut->item_views;
    args->run_axes = (uint32_t)cut->run_axes;
    args->run_length = (uint32_t)cut->run_length;
    args->section_axis = (uint32_t)sections.axis;
    args->section_extent = (uint32_t)(plan->extent[sections.axis] * columns);
    args->section_length = (uint32_t)(sections.length * columns);
    args->per_section = pvi_make_divisor(args->section_length);
    for (int axis = 0; axis < plan->rank; axis++) {
        const int64_t extent = plan->extent[axis];
        args->axis[axis] = (pvi_any_axis){
            plan->operand[PVI_SRC].step[axis], plan->operand[PVI_DST].step[axis],
            pvi_make_divisor(axis == cut->run_axes - 1 ? 1
                             : axis == sections.axis   ? pvi_min(sections.length, extent)
                                                       : extent),
            0};
    }
    args->src = side_of(given, PVI_SRC, sections);
    args->dst = side_of(plan, PVI_DST, sections);
    args->pairs = (pvi_pair_arrays){NULL, NULL};
    args->indices = pvi_kernel_indices_of(plan);
    args->source_length = plan->padding != 0 ? (uint32_t)given->extent[0] : 0;
    args->padded_length = plan->padding != 0 ? (uint32_t)plan->extent[0] : 0;
}

static void set_stores(pvi_any_rows_args *args, const pvi_plan *plan,
                       const pvi_any_vectors *vectors, const pvi_any_cut *cut,
                       const pvi_gpu_target *target) {
    const int to = plan->conv.to.bits;
    /* The outermost extent must not change a compiled kernel. */
    const int64_t run_bits = cut->run_axes == plan->rank
                                 ? plan->operand[PVI_DST].step[plan->rank - 1]
                                 : cut->run_length * to;
    const int64_t alignment = pvi_alignment_of(run_bits, cut->run_alignment);
    args->vector_items = (uint32_t)vectors->items;
    args->vector_length = (uint32_t)vectors->length;
    args->vector_bits = (uint32_t)vectors->bits;
    args->dst_item_bits = vectors->straddles ? 0 : (uint32_t)(vectors->item_length * to);
    args->straddles = vectors->straddles;
    args->dst_width = pvi_make_divisor(to);
    args->skew_mask = cut->run_alignment < cut->granule ? (uint32_t)cut->granule - 1 : 0;
    args->ragged = vectors->straddles || alignment < vectors->bits;
    args->end_bits = alignment < 8 ? 1 : (uint32_t)pvi_min(pvi_min(alignment, vectors->bits), 32);
    args->merges = cut->merges;
    args->prefetches = !target->over_pcie && (!target->is_compiled || cut->item_views != 0 ||
                                              pvi_pads_small_pixels(plan));
    /* Runs that are cut into sections are long, unless they are steps. */
    const bool has_many_ends = cut->columns == 0 || pvi_index_of(plan, PVI_DST) != PVI_NO_INDEX;
    args->prefetches_ends = !target->over_pcie && has_many_ends && alignment < PVI_SECTOR_BITS;
}

static void set_loads(pvi_any_rows_args *args, const pvi_plan *plan, const pvi_plan *given,
                      const pvi_any_vectors *vectors, const pvi_any_cut *cut,
                      const pvi_gpu_target *target) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int64_t spacing = vectors->in_windows ? pvi_abs(src->step[0]) : 0;
    const bool is_reversed = src->step[0] < 0;
    args->load = vectors->in_windows ? PVI_ANY_WINDOWS : pvi_any_scattered_load(plan, target);
    args->spacing = (uint32_t)spacing;
    args->src_item_bits = (uint32_t)(spacing * vectors->item_length);
    if (!vectors->looks_up && vectors->item_length > 1 && is_reversed) {
        /* Bytes that run backwards are those of a big-endian word. */
        args->src.format.big_endian = true;
        args->dst.format.big_endian = false;
    }
    args->descending = args->src.format.big_endian != is_reversed;
    const bool keeps_to_rows = pvi_any_keeps_to_rows(plan, vectors, cut);
    args->row_length = cut->run_axes > 1 && !keeps_to_rows ? (uint32_t)plan->extent[0] : 0;

    /* The alignment of every window. */
    const int64_t window_bits = vectors->length * spacing;
    int64_t bits = 8 * (int64_t)((uintptr_t)src->data % PVI_CHUNK_BITS) + src->start +
                   (is_reversed ? spacing : 0);
    bits |= 8 * (int64_t)target->address_period | (keeps_to_rows ? window_bits : spacing);
    for (int axis = 1; axis < plan->rank; axis++) {
        bits |= src->step[axis];
    }
    const int64_t alignment = pvi_alignment_of(bits, PVI_CHUNK_BITS);
    args->shift_mask = (uint32_t)(-alignment & (PVI_WORD_BITS - 1));
    const bool is_whole = (window_bits == 2L * PVI_WORD_BITS || window_bits == PVI_CHUNK_BITS) &&
                          alignment >= window_bits;
    args->whole_words = is_whole ? (uint32_t)window_bits / PVI_WORD_BITS : 0;
    const bool fills_words =
        alignment >= PVI_WORD_BITS && spacing == src->format.bits &&
        (plan->rank == 1 ? spacing : given->extent[0] * spacing) % PVI_WORD_BITS == 0;
    args->may_overhang =
        cut->columns != 0 && vectors->in_windows &&
        pvi_source_stretch(given, INT64_MAX, 8L * (LEAST_PAGE_BYTES - 1)) == INT64_MAX;
    args->may_stray =
        vectors->in_windows ? !fills_words || args->may_overhang : args->load == PVI_ANY_IN_WORDS;
}

/* Returns how many bytes of the arguments the table takes them to. */
static size_t set_lookup(pvi_any_rows_args *args, const pvi_plan *plan, int codes) {
    uint64_t entries[PVI_MAX_LEVELS];
    pvi_fill_lookup(
        entries, plan,
        (pvi_lookup_layout){codes, args->descending, args->dst.format.big_endian, false});
    args->lookup_entries = 1U << codes * plan->conv.from.bits;
    for (uint32_t index = 0; index < args->lookup_entries; index++) {
        args->lookup[index] = (uint32_t)entries[index];
    }
    pvi_bytecode_add(&args->bytecode, PVI_LOOK_UP, 0);
    return offsetof(pvi_any_rows_args, lookup) + args->lookup_entries * sizeof args->lookup[0];
}

/* Fills in what happens to the items, and returns how many bytes of the arguments that uses. */
static size_t set_conversion(pvi_any_rows_args *args, const pvi_plan *plan,
                             const pvi_any_vectors *vectors) {
    const size_t level_count = (size_t)plan->conv.level_count;
    const uint32_t from = plan->conv.from.bits;
    args->clipped = plan->clipped;
    args->views = plan->roles >> PVI_FIRST_PARAM;
    args->half_kind = 0;
    args->lookup_entries = 0;
    pvi_bytecode_begin(&args->bytecode, plan);
    if (args->spacing > from && args->src.format.big_endian) {
        pvi_bytecode_add(&args->bytecode, PVI_SHIFT_RIGHT, args->spacing - from);
    } else if (args->spacing > from) {
        pvi_bytecode_add(&args->bytecode, PVI_MASK, (uint32_t)pvi_mask((int)from));
    }
    if (vectors->looks_up) {
        return set_lookup(args, plan, vectors->item_length);
    }
    pvi_bytecode_add_program(&args->bytecode, plan);
    args->half_kind = vectors->straddles || plan->padding != 0
                          ? 0
                          : pvi_bytecode_take_half_encoding(&args->bytecode);
    memcpy(args->levels, plan->levels->value, level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, level_count);
    if (args->views != 0) {
        return offsetof(pvi_any_rows_args, params) + sizeof args->params;
    }
    return level_count ? offsetof(pvi_any_rows_args, params) : offsetof(pvi_any_rows_args, levels);
}

static uint32_t shared_table_bytes(const pvi_plan *plan, const pvi_any_rows_args *args,
                                   const pvi_gpu_target *target) {
    const int64_t bytes = pvi_has_table(&plan->conv)
                              ? (int64_t)plan->conv.entry.bits << plan->conv.from.bits >> 3
                              : 0;
    const int64_t chunk = PVI_CHUNK_BITS / 8;
    const bool fits = bytes % chunk == 0 && (uintptr_t)args->bytecode.table % chunk == 0 &&
                      bytes <= pvi_min(PVI_ANY_SHARED_TABLE_BYTES,
                                       (int64_t)target->shared_bytes - PVI_ANY_SHARED_BYTES);
    return fits && pvi_plan_reaches(plan, PVI_ANY_SHARED_TABLE_COMPONENTS) ? (uint32_t)bytes : 0;
}

/* Chooses the vectors and the cut, or returns why the kernel does not take the plan. */
static const char *try_plan(pvi_any_vectors *vectors, pvi_any_cut *cut, const pvi_plan *plan,
                            const pvi_gpu_target *target) {
    const char *obstacle = pvi_any_choose_vectors(vectors, plan, target);
    obstacle = obstacle ? obstacle : pvi_any_find_drawback(plan, vectors, target);
    return obstacle ? obstacle : pvi_any_choose_cut(cut, plan, vectors, target);
}

bool pvi_any_rows_take_steps(const pvi_plan *plan) {
    /* What the built-in instance takes, a compiled one mostly does. */
    const pvi_gpu_target target = {.address_period = PVI_SECTOR_BITS / 8};
    pvi_any_vectors vectors;
    pvi_any_cut cut;
    return !try_plan(&vectors, &cut, plan, &target);
}

pv_status pvi_schedule_any_rows(const pvi_plan *given, pvi_scheduler *scheduler, bool *taken) {
    /* The parameters' addresses are in a union, and come last. */
    static const uint16_t addresses[] = {offsetof(pvi_any_rows_args, src.array.data),
                                         offsetof(pvi_any_rows_args, dst.array.data),
                                         offsetof(pvi_any_rows_args, clipped),
                                         offsetof(pvi_any_rows_args, bytecode.table),
                                         PVI_INDEX_ADDRESSES(pvi_any_rows_args, indices),
                                         PVI_ROW_PARAM_ADDRESSES(pvi_any_rows_args)};
    const pvi_gpu_target *target = &scheduler->target;
    const pvi_plan *plan = given;
    pvi_plan edited;
    pvi_any_vectors vectors;
    pvi_any_cut cut;
    if (given->padding != 0) {
        edited = *given;
        edited.extent[0] += given->padding;
        plan = &edited;
    }
    const char *obstacle = pvi_kernels_take_indices(plan)
                               ? try_plan(&vectors, &cut, plan, target)
                               : "the row kernels take indices below 2^31";
    if (obstacle && !plan->lists &&
        pvi_plan_split_odd_blocks(&edited, given, INT64_MAX, PVI_KERNEL_AXES) &&
        !try_plan(&vectors, &cut, &edited, target)) {
        plan = given = &edited;
        obstacle = NULL;
    }
    *taken = false;
    if (obstacle) {
        pvi_note_reason(scheduler, obstacle);
        return PV_OK;
    }
    pvi_any_rows_args args;
    pvi_begin_args(scheduler, &args, sizeof args);
    set_threads(&args, plan, given, &cut);
    set_stores(&args, plan, &vectors, &cut, target);
    set_loads(&args, plan, given, &vectors, &cut, target);
    const size_t used_bytes = set_conversion(&args, plan, &vectors);
    args.shared_table_bytes = shared_table_bytes(plan, &args, target);
    *taken = args.views == 0 || pvi_make_row_params(&args.params, plan, cut.sections);
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_ANY_ROWS, plan->lists || plan->padding != 0, 0},
        .blocks = (args.threads + PVI_BLOCK_THREADS - 1) / PVI_BLOCK_THREADS,
        .shared_bytes = PVI_ANY_SHARED_BYTES + args.shared_table_bytes,
        .args = &args,
        .args_bytes = (uint32_t)used_bytes,
        .address_count = PVI_COUNT_OF(addresses) - (args.views != 0 ? 0 : PVI_PARAM_COUNT),
        .addresses = addresses,
    };
    return *taken ? scheduler->emit(scheduler, &launch) : PV_OK;
}

uint32_t pvi_any_rows_repeat(pvi_any_rows_args *args, pvi_pair_arrays pairs, int64_t count) {
    args->pairs = pairs;
    return args->threads *= (uint32_t)count;
}
