/* Schedules the pipeline: first the stages, then tiles that their buffers fit, and then how those
 * tiles are read, written and prefetched. */
#include "cpu/schedule/pipeline.h"

#include "cpu/schedule/padding.h"
#include "cpu/schedule/tile_shape.h"
#include "cpu/tuning.h"
#include "plan/records.h"

static void schedule_stages(pvi_pipeline_schedule *schedule, const pvi_plan *plan, bool prepare) {
    pvi_chain *chain = &schedule->chain;
    for (int param = 0; param < PVI_GLOBAL_SCALE; param++) {
        if (pvi_plan_has(plan, PVI_FIRST_PARAM + param)) {
            pvi_schedule_param_decoder(&schedule->views[schedule->view_count++], chain->kernels,
                                       plan, param);
        }
    }
    pvi_program program;
    pvi_program_of(&program, plan);
    pvi_chain_conversion(chain, &schedule->constants, plan, &program, prepare);
    if (!plan->low_is_dst) {
        pvi_chain_shift(chain, -plan->dst_shift);
        pvi_chain_resize(chain, pvi_lane_log2(plan->operand[PVI_DST].format.bits));
    }
}

/* Whether the tiles are parts of long rows, and a parameter that takes work to decode has the same
 * values in the next row. It then pays to visit the tiles down the columns. */
static bool rows_share_values(const pvi_pipeline_schedule *schedule, const pvi_plan *plan) {
    const pvi_grid *tiles = &schedule->tiles;
    if (tiles->rank < 2 || (tiles->whole & 1) || tiles->count != tiles->size[0] ||
        tiles->order[0] != 0 || tiles->order[1] != 1) {
        return false;
    }
    bool shares = false;
    for (int i = 0; i < schedule->view_count; i++) {
        const pvi_operand *view = &plan->operand[PVI_FIRST_PARAM + schedule->views[i].param];
        shares |= schedule->views[i].decoder.count > 0 && view->step[0] != 0 &&
                  view->block[0] < PVI_MAX_F32_LANES && (view->step[1] == 0 || view->block[1] > 1);
    }
    return shares;
}

static void shape_record_tiles(pvi_grid *tiles, const pvi_plan *plan,
                               const pvi_shape_request *request) {
    const pvi_record *record = plan->record;
    int64_t values = pvi_round_up(request->limit[0], plan->operand[plan->record_role].block[0]);
    for (int axis = 1; axis < plan->rank && request->limit[0] < request->long_row_count; axis++) {
        values =
            pvi_min(values, request->row_count) * pvi_min(request->limit[axis], request->row_count);
    }
    values = pvi_min(pvi_min(values, request->row_count),
                     PVI_TUNE_RECORD_LANES_BYTES >> pvi_log2(record->lane_bytes));
    pvi_grid_of_records(tiles, plan, (pvi_record_limits){values, PVI_TUNE_RECORD_TILE_BYTES});
}

/* Makes tiles that, with their padding, fit the buffers. Returns that count. */
static int64_t shape_padded_tiles(pvi_grid *tiles, const pvi_plan *plan, pvi_shape_request request,
                                  int64_t capacity) {
    const int64_t length = pvi_min(plan->extent[0], capacity);
    request.row_count = pvi_max(request.row_count * length / (length + plan->padding), 2);
    for (;; request.row_count = pvi_max(request.row_count / 2, 2), request.transpose_count /= 2) {
        pvi_grid padded;
        pvi_choose_box_shape(tiles, plan, &request);
        pvi_pad_tiles(&padded, tiles, plan->padding);
        if (padded.count <= capacity) {
            return padded.count;
        }
    }
}

/* Makes the tiles as large as the job's size calls for and the arena allows. */
static void schedule_tiles(pvi_pipeline_schedule *schedule, const pvi_plan *plan, pvi_job_size size,
                           const int64_t *limit, int lane_log2) {
    const pvi_conversion *conv = &plan->conv;
    const int float_log2 = PVI_F32_LOG2 + conv->in_f64;
    const int views = schedule->view_count;
    const int buffers = pvi_plan_has(plan, PVI_LOW) || !pvi_plan_has(plan, PVI_SRC) ? 3 : 2;
    const int randoms = conv->rounding == PV_ROUND_STOCHASTIC;
    for (int i = 0; i < views; i++) {
        lane_log2 = (int)pvi_max(lane_log2, pvi_chain_widest_log2(&schedule->views[i].decoder));
    }
    const int room = PVI_TUNE_ARENA_BYTES - (buffers + views + randoms) * PVI_SLACK_BYTES;
    const int bytes_each = (buffers << lane_log2) + (views << float_log2) + 4 * randoms;
    const int64_t capacity = room / bytes_each & -PVI_UNROLL;
    const int64_t full_count = PVI_TUNE_FULL_TILE_BYTES / bytes_each & -PVI_UNROLL;
    const int stored_log2 = pvi_lane_log2((int)pvi_max(conv->from.bits, conv->to.bits));
    /* Small tiles are doubled where parameters add to their set-up, or packed codes leave little to
     * read for it. */
    const int64_t small_bytes = PVI_TUNE_ROW_TILE_BYTES << (views > 0 || conv->from.bits < 8);
    const int64_t small_count = small_bytes >> pvi_max(stored_log2, lane_log2 - 1);
    /* Beyond the cache, long runs of dst matter more than taking a whole line of src at once. */
    const bool is_tall = size == PVI_JOB_HUGE && conv->from.bits >= 4;
    const pvi_shape_request request = {
        .limit = limit,
        .row_count =
            size < PVI_JOB_LARGE || plan->record ? full_count : pvi_min(capacity, small_count),
        .transpose_count = full_count,
        .column_bytes = PVI_TUNE_TILE_COLUMN_BYTES >> is_tall,
        .max_rows = PVI_MAX_TRANSPOSE_ROWS,
        .long_row_count = PVI_TUNE_LONG_ROW_COUNT,
    };
    int64_t count;
    if (plan->padding != 0) {
        count = shape_padded_tiles(&schedule->tiles, plan, request, capacity);
    } else {
        (plan->record ? shape_record_tiles : pvi_choose_box_shape)(&schedule->tiles, plan,
                                                                   &request);
        count = schedule->tiles.count;
    }
    if (rows_share_values(schedule, plan)) {
        schedule->tiles.order[0] = 1;
        schedule->tiles.order[1] = 0;
    }
    const int64_t padded = pvi_padded_count(count);
    schedule->buffer_count = buffers;
    schedule->buffer_bytes = (padded << lane_log2) + PVI_SLACK_BYTES;
    schedule->values_bytes = (padded << float_log2) + PVI_SLACK_BYTES;
}

/* Of the stages that can prefetch, picks the one that does so most often. */
static void choose_prefetch_stage(pvi_pipeline_schedule *schedule) {
    const pvi_chain *chain = &schedule->chain;
    for (int i = 0; i < chain->count; i++) {
        const int lanes = pvi_lanes_per_prefetch(chain->kernels, &chain->stage[i]);
        if (lanes > 0 && (schedule->prefetch_stage == PVI_NO_STAGE ||
                          lanes <= 1 << schedule->prefetch_lanes_log2)) {
            schedule->prefetch_stage = i;
            schedule->prefetch_lanes_log2 = __builtin_ctz((unsigned)lanes);
        }
    }
}

static void schedule_src(pvi_pipeline_schedule *schedule, const pvi_plan *plan,
                         const pvi_grid *tiles, bool prepare) {
    pvi_read_schedule *src = &schedule->src;
    prepare |= tiles->count >= PVI_TUNE_PREPARE_PACKED_COUNT &&
               !pvi_is_lane_format(plan->operand[PVI_SRC].format);
    pvi_schedule_reading(src, plan, PVI_SRC, tiles, prepare);
    if (schedule->prefetches) {
        pvi_schedule_prefetching(&schedule->src_prefetching, &src->layout, src->format.bits);
        choose_prefetch_stage(schedule);
    }
    if (pvi_reads_low_piece(plan)) {
        pvi_schedule_reading(&schedule->low_src, plan, PVI_LOW, tiles, prepare);
        src->may_point = false; /* The pieces are joined where the high one was read to. */
    }
}

static void schedule_dst(pvi_pipeline_schedule *schedule, const pvi_plan *plan,
                         const pvi_grid *tiles, pvi_job_size size) {
    const pvi_chain *chain = &schedule->chain;
    const bool may_stream = size == PVI_JOB_HUGE && chain->kernels->stream;
    pvi_write_schedule *dst = &schedule->dst;
    pvi_schedule_writing(dst, plan, PVI_DST, tiles, may_stream);
    if (plan->low_is_dst) {
        pvi_schedule_writing(&schedule->low_dst, plan, PVI_LOW, tiles, may_stream);
    }
    if (schedule->prefetches) {
        pvi_schedule_prefetching(&schedule->dst_prefetching, &dst->layout, dst->format.bits);
    }
    if (may_stream && pvi_plan_has(plan, PVI_SRC)) {
        const pvi_dim *run = schedule->src_prefetching.layout.dim;
        schedule->prefetches_per_line =
            (int)pvi_min(pvi_ceil_div(pvi_max(pvi_abs(run->step), 1), dst->format.bits),
                         PVI_TUNE_PREFETCHES_PER_LINE);
    }
    schedule->last_stage_streams =
        may_stream && chain->count > 0 &&
        pvi_lanes_per_prefetch(chain->kernels, &chain->stage[chain->count - 1]) > 0;
    if (chain->count == 0 && (plan->low_is_dst || !pvi_writing_keeps_to_count(dst))) {
        schedule->src.may_point =
            false; /* With no stage, the writer takes what the reader gives. */
    }
}

/* A stage prefetches better where the source is one range. A transpose does nearly as well, and
 * leaves the stage to a dst that needs it. */
static bool reader_prefetches(const pvi_pipeline_schedule *schedule) {
    const pvi_read_schedule *src = &schedule->src;
    return pvi_reading_prefetches(src) &&
           (schedule->src_prefetching.near < src->layout.rank ||
            (src->column_dim != 0 &&
             (!schedule->dst.may_stream || schedule->prefetch_stage == PVI_NO_STAGE)));
}

/* It is not inlined, so that other plans do not pay for its frame. */
__attribute__((noinline)) static void
schedule_record_sides(pvi_pipeline_schedule *schedule, const pvi_plan *plan, pvi_job_size size) {
    const int role = plan->record_role;
    pvi_plan bytes;
    memcpy(&bytes, plan, offsetof(pvi_plan, operand));
    bytes.record = NULL;
    pvi_records_as_bytes(&bytes.operand[role], bytes.extent, plan);
    pvi_grid byte_tiles = schedule->tiles;
    byte_tiles.extent[0] = bytes.extent[0];
    byte_tiles.size[0] = pvi_row_bytes(plan, schedule->tiles.size);
    byte_tiles.count = byte_tiles.count / schedule->tiles.size[0] * byte_tiles.size[0];

    const bool prepare = size > PVI_JOB_TINY;
    schedule->keeps_bits = pvi_keeps_bits(plan, PVI_DST);
    if (role == PVI_SRC) {
        schedule_src(schedule, &bytes, &byte_tiles, prepare);
        schedule_dst(schedule, plan, &schedule->tiles, size);
        return;
    }
    schedule_src(schedule, plan, &schedule->tiles, prepare);
    /* Non-temporal stores gain nothing on lines that have just been read. */
    schedule_dst(schedule, &bytes, &byte_tiles,
                 plan->record->has_gaps && size == PVI_JOB_HUGE ? PVI_JOB_LARGE : size);
    if (schedule->keeps_bits) {
        pvi_schedule_reading(&schedule->low_src, &bytes, PVI_DST, &byte_tiles, prepare);
    }
}

void pvi_schedule_pipeline(pvi_pipeline_schedule *schedule, const pvi_plan *plan, pvi_job_size size,
                           const int64_t *limit, int min_lane_log2) {
    const bool prepare = size > PVI_JOB_TINY;
    const bool has_dst = pvi_plan_has(plan, PVI_DST);
    schedule->prefetches = size >= PVI_JOB_LARGE;
    schedule->prefetch_stage = PVI_NO_STAGE;
    schedule->view_count = 0;
    schedule->keeps_bits = false;
    pvi_chain_begin(&schedule->chain, pvi_kernels_current(), plan->conv.from.bits);
    if (has_dst) {
        schedule_stages(schedule, plan, prepare);
    }
    schedule_tiles(schedule, plan, size, limit,
                   (int)pvi_max(pvi_chain_widest_log2(&schedule->chain), min_lane_log2));
    for (int i = 0; i < schedule->view_count; i++) {
        pvi_schedule_param_reading(&schedule->views[i], plan, &schedule->tiles, prepare);
    }
    if (has_dst && plan->conv.rounding == PV_ROUND_STOCHASTIC) {
        pvi_layout_init(&schedule->ordinals, &plan->operand[PVI_ORDINAL], &schedule->tiles);
    }
    if (plan->record) {
        schedule_record_sides(schedule, plan, size);
        return;
    }
    if (plan->padding != 0) {
        pvi_chain_pad(&schedule->chain, &schedule->padding, plan,
                      prepare && (schedule->tiles.whole & 1));
    }
    if (pvi_plan_has(plan, PVI_SRC)) {
        schedule_src(schedule, plan, &schedule->tiles, prepare);
    }
    if (plan->padding != 0) {
        pvi_grid padded;
        pvi_pad_tiles(&padded, &schedule->tiles, plan->padding);
        schedule_dst(schedule, plan, &padded, size);
    } else if (has_dst) {
        schedule_dst(schedule, plan, &schedule->tiles, size);
    }
    schedule->reader_prefetches = schedule->prefetches && has_dst && pvi_plan_has(plan, PVI_SRC) &&
                                  reader_prefetches(schedule);
}
