/* The numbers that steer the CPU back end's choices. None of them changes a result.
 *
 * Unless a number says otherwise, it was tuned with pitchview-bench on one AVX2 thread of an AMD
 * EPYC (Zen 3), and checked on an Intel Xeon with AVX-512. None was measured on Arm. A count is in
 * components, and a job's bytes are those that it reads and writes. */
#ifndef PVI_CPU_TUNING_H
#define PVI_CPU_TUNING_H

/* ---- What the size of a job makes worth while (schedule/parts.c) ---- */
enum {
    /* From this count on, it pays to prepare lookup tables and shuffle masks. */
    PVI_TUNE_PREPARE_COUNT = 256,
    /* Shuffles pay from this count on for codes that would otherwise be unpacked one at a time. */
    PVI_TUNE_PREPARE_PACKED_COUNT = 48,
    /* From about the size of a second-level cache on, a job is prefetched. */
    PVI_TUNE_PREFETCH_BYTES = 1024 * 1024,
    /* From about the size of a last-level cache on, it is written with non-temporal stores. */
    PVI_TUNE_STREAM_BYTES = 24 * 1024 * 1024
};

/* ---- Threads (pool.c, threads.c, schedule/parts.c). These were checked on the Xeon. ---- */
enum {
    /* The least that a thread is given where the caller asks for threads, and where it leaves the
     * choice. Waking a thread takes about as long as moving a few hundred kilobytes. */
    PVI_TUNE_ASKED_THREAD_BYTES = 128 * 1024,
    PVI_TUNE_CHOSEN_THREAD_BYTES = 1024 * 1024,
    /* A caller that is out of tasks polls for this long before it sleeps. */
    PVI_TUNE_LAST_TASK_NS = 50 * 1000,
    /* A job is cut into this many parts for each thread, so that a slow thread holds up little. */
    PVI_TUNE_PARTS_PER_THREAD = 8,
    PVI_TUNE_MIN_PART_COUNT = 32 * 1024,
    /* A part of a transposing job takes this much of each source row. */
    PVI_TUNE_PART_COLUMN_BYTES = 4096
};

/* ---- Overlap (cpu.c) ---- */
enum {
    /* The results that one thread holds at once, where an order of work avoids a full temporary. */
    PVI_TUNE_OVERLAP_BUFFER_BYTES = 128 * 1024
};

/* ---- The direct path (schedule/direct.c) ---- */
enum {
    /* The most that one kernel converts straight from src to dst. Beyond it, threads and
     * prefetching begin to pay. */
    PVI_TUNE_DIRECT_COUNT = 32 * 1024,
    /* The components that a chain of several stages takes at once, in buffers on the stack. */
    PVI_TUNE_DIRECT_BUFFER_COUNT = 512,
    /* The longest row that goes through those buffers. This is an estimate of where copying it
     * costs as much as scheduling a pipeline, and was not tuned. */
    PVI_TUNE_DIRECT_BUFFERED_ROW_COUNT = 1024
};

/* ---- Swizzles (schedule/swizzle.c). These were tuned on Zen 5 and checked on the Xeon. ---- */
enum {
    /* A job has at least this many bytes for each line of its period. */
    PVI_TUNE_SWIZZLE_LINE_BYTES = 4096,
    /* Records lie at most this many times their size apart in the source. */
    PVI_TUNE_SWIZZLE_SPREAD = 8,
    /* A longer record whose own bytes lie as far apart is a matrix, and is faster transposed. */
    PVI_TUNE_SWIZZLE_PLANES_BYTES = 32,
    /* Rows that are not written in the order of their addresses are at least this long. */
    PVI_TUNE_SWIZZLE_SCATTERED_ROW_BYTES = 512,
    /* The wider side of a band: in a job within the cache that takes several passes, and in one
     * that is prefetched. */
    PVI_TUNE_SWIZZLE_BAND_BYTES = 16384,
    PVI_TUNE_SWIZZLE_PREFETCHED_BAND_BYTES = 4096,
    /* The source is prefetched at least this far ahead: by whole rows, if they are this short. */
    PVI_TUNE_SWIZZLE_AHEAD_BYTES = 4096,
    PVI_TUNE_SWIZZLE_ROW_AHEAD_BYTES = 32 * 1024
};

/* ---- Tiles (schedule/pipeline.c, schedule/tile_shape.c) ---- */
enum {
    /* The memory for all the buffers of a tile. */
    PVI_TUNE_ARENA_BYTES = 50 * 1024,
    /* How much of that a tile may take if it uses all its buffers and is to stay in the cache. */
    PVI_TUNE_FULL_TILE_BYTES = 35 * 1024,
    /* The wider side of a tile in a prefetched job. Small tiles let memory and arithmetic overlap.
     */
    PVI_TUNE_ROW_TILE_BYTES = 4096,
    /* A row this long shares no tile with another. */
    PVI_TUNE_LONG_ROW_COUNT = 512,
    /* A transposing tile takes this much of each source row, and at least this many rows. */
    PVI_TUNE_TILE_COLUMN_BYTES = 64,
    PVI_TUNE_MIN_TILE_ROWS = 16,
    /* A source row this short wastes too much of its cache lines to be visited on its own. */
    PVI_TUNE_SHORT_ROW_BITS = 1024,
    /* Up to this step, a gather gets several codes from each load, and can replace a transpose. */
    PVI_TUNE_GATHER_STEP_BITS = 32,
    /* For whole bytes that holds up to this product of the step in bytes and the columns. */
    PVI_TUNE_GATHERED_BYTES = 64
};

/* ---- Transposes in two steps (schedule/turning.c). These were tuned on Zen 5. ---- */
enum {
    /* The second step pays for itself where lanes narrow by this power of two. */
    PVI_TUNE_TURNING_NARROWING_LOG2 = 2,
    /* A box's runs in src are about this many times as long as those in dst, in bytes. */
    PVI_TUNE_TURNING_SRC_WEIGHT = 4,
    /* The lanes of a box under the tests' switch. Otherwise they fill the buffer of records, below.
     */
    PVI_TUNE_TEST_BOX_BYTES = 4096
};

/* ---- Records (schedule/pipeline.c, run/convert.c). These were tuned on the Xeon. ---- */
enum {
    /* The most that a tile has of records, and of their lanes. */
    PVI_TUNE_RECORD_TILE_BYTES = 8 * 1024,
    PVI_TUNE_RECORD_LANES_BYTES = 16 * 1024,
    /* Values that are not dense rows go through a buffer of this size, in the second-level cache.
     */
    PVI_TUNE_SPLIT_LANES_BYTES = 128 * 1024
};

/* ---- Indices (schedule/chunks.c). These were tuned on the Xeon. ---- */
enum {
    /* The wider side of a chunk; and the same under the tests' switch. */
    PVI_TUNE_CHUNK_BYTES = 16 * 1024,
    PVI_TUNE_TEST_CHUNK_BYTES = 512,
    /* A longer step is not prefetched while the one before it is converted. */
    PVI_TUNE_STEP_AHEAD_BYTES = 128 * 1024,
    /* Positions within about this many bytes go to one thread, so that few lines are shared. */
    PVI_TUNE_SHARE_BYTES = 1024
};

/* ---- Reading (schedule/reading.c, schedule/transposing.c, run/) ---- */
enum {
    /* A bit transpose needs at least this many rows. */
    PVI_TUNE_MIN_BIT_TRANSPOSE_ROWS = 8,
    /* It also takes rows of bytes that are too short for the other kernel, from so many columns on.
     */
    PVI_TUNE_MIN_SHORT_COLUMNS = 3,
    /* One call gathers up to this many rows, after their prefetches. */
    PVI_TUNE_GATHERED_ROWS = 16,
    /* The same for packed rows that are joined, which takes up to 8 passes. */
    PVI_TUNE_JOINED_ROWS = 64,
    /* It takes this many rows at once, whether there are as many or not. */
    PVI_TUNE_BAND_ROWS = 32,
    /* Packed runs this long are unpacked one by one, and need no pattern. */
    PVI_TUNE_LONG_PACKED_RUN_COUNT = 128,
    /* Runs of this many bytes of lanes are copied one by one, and not gathered together. */
    PVI_TUNE_LONG_RUN_BYTES = 32,
    /* A parameter's view is prefetched this far ahead. */
    PVI_TUNE_PARAM_PREFETCH_BYTES = 512
};

/* The ways to read are compared by these rough counts of instructions. A gather pays for each load,
 * and for each row: more if that takes a call. A bit transpose pays for each load and each code. */
#define PVI_TUNE_LOAD_COST 2.5F
#define PVI_TUNE_GATHER_ROW_COST 20.0F
#define PVI_TUNE_GATHER_CALL_COST 100.0F
#define PVI_TUNE_ROW_LOAD_COST 6.0F
#define PVI_TUNE_COLUMN_CODE_COST 0.5F

/* ---- Levels (kernels/lookup.h) ---- */
enum {
    /* A search tree is walked to its end while its last level fills at most this many vectors. A
     * larger one ends in leaves of a vector each. */
    PVI_TUNE_TREE_VECTORS = 8
};

/* ---- Non-temporal stores (schedule/writing.c, run/writer.c) ---- */
enum {
    /* A shorter run is not streamed, since most of its lines are shared with something else. */
    PVI_TUNE_MIN_STREAMED_BYTES = 192,
    /* Nor is a shorter row between gaps. Its two ends take plain stores, which hold up the others.
     */
    PVI_TUNE_MIN_STREAMED_ROW_BYTES = 2048,
    /* The most lines of the source that are prefetched for each that is streamed. */
    PVI_TUNE_PREFETCHES_PER_LINE = 4,
    /* A stage stores the middle of a ragged run itself only if that is this long. */
    PVI_TUNE_MIN_STAGE_WRITTEN_COUNT = 256,
    /* A stage streams its own results only where successive tiles continue a run this long. */
    PVI_TUNE_MIN_STAGE_STREAMED_BYTES = 2048
};

/* ---- Computed scales (schedule/scales.c, kernels/minmax.h) ---- */
enum {
    /* The size of a block tile, which is measured and then quantized from the cache. */
    PVI_TUNE_BLOCK_TILE_COUNT = 16384,
    /* Where blocks are tall and thin, a block tile is widened until its rows are this long. */
    PVI_TUNE_BLOCK_TILE_ROW_COUNT = 1024,
    /* A block tile beyond this size would leave the cache, so quantizing gets a pass of its own.
     */
    PVI_TUNE_MAX_ONE_PASS_BYTES = 256 * 1024,
    /* Blocks of this many bytes are reduced one at a time, and shorter ones a vector's worth at
     * once. */
    PVI_TUNE_LONG_BLOCK_BYTES = 1024
};

/* ---- Statistics (schedule/stats.c, reduce/rows.c). These were tuned on the Xeon. They change the
 * order of the sums, and so the last places of a mean or a deviation. ---- */
enum {
    /* A job is cut into about this many slices, of at least this size, whatever the threads. */
    PVI_TUNE_SLICES = 32,
    PVI_TUNE_MIN_SLICE_BYTES = 1024 * 1024,
    /* Long extents of slices and block tiles are multiples of this. */
    PVI_TUNE_SLICE_GRAIN = 512,
    /* A block tile has this many blocks, or if they are columns, up to this much of each row. */
    PVI_TUNE_STATS_TILE_BLOCKS = 256,
    PVI_TUNE_COLUMN_TILE_BYTES = 8192,
    /* Short rows are folded into lines of up to this size, while there are this many lines. */
    PVI_TUNE_FOLDED_LINE_BYTES = 1024,
    PVI_TUNE_MIN_FOLDED_LINES = 15,
    /* A slice has at least this much of each block, since joining it takes time for each. */
    PVI_TUNE_MIN_SLICE_BLOCK_BYTES = 2048,
    /* Blocks up to this long are read across, as if they were columns. */
    PVI_TUNE_SHORT_RUN_COUNT = 12,
    /* Streams are prefetched this far ahead into the first-level cache, and runs with gaps between
     * them this far into the second. */
    PVI_TUNE_NEAR_PREFETCH_BYTES = 512,
    PVI_TUNE_RUN_PREFETCH_BYTES = 4096
};

#endif
