/* Runs a chain on a few dense rows, through buffers on the stack. */
#include "cpu/run/direct.h"

#include "cpu/tuning.h"

/* Converts `length` components of every row, which together fit the buffers. */
static void convert_buffered(const pvi_direct_schedule *direct, uint8_t *out, const uint8_t *in,
                             int64_t length) {
    _Alignas(PVI_LINE_BYTES) uint8_t memory[2][PVI_TUNE_DIRECT_BUFFER_COUNT * 8];
    uint8_t *const buffers[2] = {memory[0], memory[1]};
    const pvi_chain *chain = &direct->chain;
    const pvi_kernels *kernels = chain->kernels;
    const int64_t count = length * direct->rows.count;

    pvi_rows rows = {buffers[0], in, length << chain->first_lane_log2, direct->rows.in_pitch,
                     direct->rows.count};
    kernels->copy_rows(&rows, rows.out_pitch);
    if (!pvi_is_lane_format(direct->src_format)) {
        /* Packing whole big-endian lanes swaps their bytes, and so undoes itself. */
        kernels->pack(buffers[0], buffers[0], count, direct->src_format);
    }

    const bool swaps_dst = !pvi_is_lane_format(direct->dst_format);
    rows.out = out;
    rows.in_pitch = length << chain->lane_log2;
    rows.out_pitch = direct->rows.out_pitch;
    const bool is_dense = rows.count == 1 || rows.out_pitch == rows.in_pitch;
    const bool chain_writes = is_dense && count % PVI_UNROLL == 0 && !swaps_dst;
    rows.in = pvi_chain_run(chain, buffers[0], count, buffers, chain_writes ? out : NULL);
    if (swaps_dst) {
        kernels->pack(buffers[0], rows.in, count, direct->dst_format);
        rows.in = buffers[0];
    }
    if (rows.in != out) {
        kernels->copy_rows(&rows, rows.in_pitch);
    }
}

void pvi_run_direct_chain(const pvi_direct_schedule *direct, uint8_t *out, const uint8_t *in) {
    const pvi_chain *chain = &direct->chain;
    const int64_t length = direct->rows.length;
    int64_t done = 0;
    if (direct->is_unbuffered) {
        done = length & -PVI_UNROLL;
        chain->stage->run(out, in, done, chain->stage);
        if (done < length && out != in) {
            /* The tail overlaps what is done. In place, that would convert components twice. */
            const int64_t last = length - PVI_UNROLL;
            chain->stage->run(out + (last << chain->lane_log2),
                              in + (last << chain->first_lane_log2), PVI_UNROLL, chain->stage);
            return;
        }
    }
    for (; done < length; done += PVI_TUNE_DIRECT_BUFFER_COUNT) {
        convert_buffered(direct, out + (done << chain->lane_log2),
                         in + (done << chain->first_lane_log2),
                         pvi_min(length - done, PVI_TUNE_DIRECT_BUFFER_COUNT));
    }
}
