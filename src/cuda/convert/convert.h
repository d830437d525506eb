/* Choosing a kernel for a plan, and filling in its arguments. Nothing here calls CUDA but through
 * the kernels' launch functions, so the tests run it on the host as it is. */
#ifndef PVI_CUDA_CONVERT_CONVERT_H
#define PVI_CUDA_CONVERT_CONVERT_H

#include "base/large.h"
#include "cuda/device/bytecode.h"

/* Whether a plan is large enough for a path that only pays then; the tests can make any plan so. */
static inline bool pvi_plan_reaches(const pvi_plan *plan, int64_t components) {
    return pvi_plan_count(plan) >= components || pvi_is_always_large();
}

/* ---- program.c ---- */

/* Whether the plan's program has items of 64 bits. */
bool pvi_plan_needs_f64_items(const pvi_plan *plan);

/* Starts an empty program. A kernel's own steps may go before and after those of the rule. */
void pvi_bytecode_begin(pvi_bytecode *bytecode, const pvi_plan *plan);
void pvi_bytecode_add(pvi_bytecode *bytecode, uint32_t opcode, uint32_t operand);
void pvi_bytecode_add_program(pvi_bytecode *bytecode, const pvi_plan *plan);

/* ---- operands.c ---- */

/* Whether each result follows from its code, and from whether it is an imaginary part, alone. */
bool pvi_plan_is_table(const pvi_plan *plan);

/* Whether the tile kernel takes those results from a table. */
bool pvi_plan_has_lookup(const pvi_plan *plan);

/* The result for a code. */
uint64_t pvi_table_entry(const pvi_plan *plan, uint64_t code, bool imaginary);

/* Where a parameter is, if it is a view. */
pvi_param_source pvi_param_source_of(const pvi_plan *plan, int role);

/* Describes the parameter views; kernel axis i is plan axis `axes[i]`, or has no extent if that is
 * -1. Returns false for blocks too long for a kernel to index. */
bool pvi_make_kernel_params(pvi_kernel_param params[PVI_GLOBAL_SCALE],
                            pvi_param_source *global_scale, const pvi_plan *plan,
                            const int axes[PVI_KERNEL_AXES]);

/* ---- One file for each family of kernels. A plan has fewer than PVI_LAUNCH_COMPONENTS. Where
 * there is a `taken`, a family may decline the plan, and then has done nothing. ---- */

pv_status pvi_run_rows(const pvi_plan *plan, pv_stream stream, bool *taken);
pv_status pvi_run_tiles(const pvi_plan *plan, bool over_pcie, pv_stream stream, bool *taken);
pv_status pvi_run_general(const pvi_plan *plan, pv_stream stream);

/* Whether the general kernel needs only one launch. */
bool pvi_general_is_one_launch(const pvi_plan *plan);

/* How many components at the start of each row the row kernels could take; 0 if none. */
int64_t pvi_rows_prefix(const pvi_plan *plan);

#endif
