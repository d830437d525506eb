/* The numbers by which the GPU back end chooses kernels and shapes. None of them affects a result.
 * Unless a comment says otherwise, each was measured on an H100 and an H200. */
#ifndef PVI_CUDA_TUNING_H
#define PVI_CUDA_TUNING_H

/* ---- Choosing a kernel for a conversion ---- */

enum {
    /* A job too large for one launch is cut at a multiple of this many indices where it can be,
     * which keeps rows and blocks aligned. */
    PVI_LAUNCH_CUT_INDICES = 1024,

    /* From this many components, aligned rows of an awkward length are worth two launches: one for
     * their whole vectors, and one for their ends, if those are at most one part in so many. */
    PVI_SPLIT_ROW_COMPONENTS = 1 << 22,
    PVI_SPLIT_ROW_RATIO = 256,

    /* Below this many components, scheduling tiles takes longer than the general kernel runs. */
    PVI_TILE_COMPONENTS = 1 << 15,

    /* A plain call that moves this many bytes has enough of the permute kernel's large tiles to end
     * evenly, and hides the 10 microseconds that choosing them takes. */
    PVI_PERMUTE_BYTES = 1 << 27,

    /* A copy of rows this long moves words even where they are not aligned. */
    PVI_WORD_COPY_ROW_BITS = 2048,

    /* A source whose stretches are this long wastes little in fetching whole cache lines. */
    PVI_WHOLE_LINES_STRETCH_BITS = 8192,

    /* A job of fewer components has small tiles anyway, so it takes the shared memory that every
     * GPU has, and saves asking for the limit. */
    PVI_LARGE_SHARED_COMPONENTS = 1 << 21,
    PVI_LEAST_SHARED_BYTES = 32 * 1024,

    /* A thread block takes at most this much shared memory, so that four fit a multiprocessor. */
    PVI_MOST_SHARED_BYTES = 56 * 1024
};

/* ---- The row kernels ---- */

enum {
    /* Filling a lookup table for an 8-bit source takes microseconds, which only a job of this many
     * components hides. */
    PVI_BYTE_LOOKUP_COMPONENTS = 1 << 22,

    /* In a row of at least this many vectors, sections start at multiples of the second number, so
     * that warps write whole sectors. */
    PVI_LONG_ROW_VECTORS = 4096,
    PVI_SECTION_VECTORS = 64
};

/* ---- The kernel for any rows ---- */

/* For plans with indices (indexed.c, convert/steps/). These are rules of thumb. */
enum {
    /* From this size on, a job that no fast kernel takes goes through scratch memory, in boxes
     * whose wider side has so many bytes. Those stay in the second-level cache. */
    PVI_INDEX_SCRATCH_COMPONENTS = 1 << 17,
    PVI_INDEX_SCRATCH_BYTES = 16 << 20,

    /* One thread block finds the winners among up to so many steps, which saves two launches. */
    PVI_INDEX_ONE_BLOCK_STEPS = 2048,
    PVI_INDEX_MOST_BLOCKS = 1 << 16
};

/* The words are those of convert/any_rows/args.h. */
enum {
    /* With indices, it takes rows of at least this many vectors. */
    PVI_ANY_STEP_VECTORS = 4,

    /* Padded rows of up to this many components are worth loading one by one, from any source. */
    PVI_ANY_SHORT_PADDED_ROW = 8,

    /* Compiled threads take more sections, and prefetch, if such a row has at most this many bits.
     */
    PVI_ANY_SMALL_PIXEL_BITS = 64,

    /* A table of up to this size is copied to shared memory, for a job of so many components. */
    PVI_ANY_SHARED_TABLE_BYTES = 16 * 1024,
    PVI_ANY_SHARED_TABLE_COMPONENTS = 1 << 22,

    /* A built-in kernel's thread takes up to this many sections, as long as the job keeps so many
     * threads: alone, and for each pair. In a batch it takes up to the last number, which is at
     * most
     * 32. Twice the first gains on an H200 where results have 16 bits, but loses on an H100. */
    PVI_ANY_MOST_SECTIONS = 8,
    PVI_ANY_PAIR_SECTIONS = 16,
    PVI_ANY_BUSY_THREADS = 1 << 20,
    PVI_ANY_PAIR_THREADS = 64,
    PVI_ANY_BATCHED_SECTIONS = 28,

    /* In vectors: starting a thread; and the partial vectors at a run's ends, where a thread has
     * them in all its sections, and where it has them in one. */
    PVI_ANY_THREAD_COST = 3,
    PVI_ANY_RAGGED_COST = 16,
    PVI_ANY_IRREGULAR_COST = 48,

    /* Warps that share sectors cost one part in so many more. */
    PVI_ANY_SPLIT_SECTOR_RATIO = 3,

    /* Other kernels take a job that would cost so many times the ideal, alone and in a batch, plus
     * so many vectors. */
    PVI_ANY_MOST_WASTE = 2,
    PVI_ANY_BATCHED_MOST_WASTE = 8,
    PVI_ANY_NO_WASTE_VECTORS = 4096,

    /* They also take padded runs of fewer vectors than this, if some are partial, and a source
     * whose stretches are shorter than this. Each has a lower limit in a batch. */
    PVI_ANY_RAGGED_VECTORS = 16,
    PVI_ANY_BATCHED_RAGGED_VECTORS = 4,
    PVI_ANY_STRETCH_BITS = 1024,
    PVI_ANY_BATCHED_STRETCH_BITS = 32,

    /* For a single job, the built-in instance needs rows of this many components. */
    PVI_ANY_BUILT_IN_ROW = 32,

    /* The permute kernel is slower on long rows that are not aligned to words. It is also slower on
     * short ones if the two widths add up to at most these: aligned, and not. */
    PVI_ANY_LONG_ROW = 1024,
    PVI_ANY_SHORT_ROW = 16,
    PVI_ANY_NARROW_BITS = 24,
    PVI_ANY_NARROW_UNALIGNED_BITS = 28
};

/* ---- The permute kernel ---- */

/* The words are those of convert/permute/args.h. These were measured on an H200 alone. */

/* The pieces, and how threads share them. */
enum {
    /* The most bits in a piece. It may have more bits if it is a single load. */
    PVI_PERMUTE_PIECE_BITS = 64,
    PVI_PERMUTE_ALIGNED_PIECE_BITS = 128,

    /* The bytes of shared memory that a piece fills, where it lies along a row. */
    PVI_PERMUTE_ALONG_BYTES = 8,

    /* A thread loads at most this much before it writes any of it to shared memory. */
    PVI_PERMUTE_THREAD_WORDS = 16,
    PVI_PERMUTE_THREAD_ITEMS = 32,

    /* A built-in instance takes rows that are not transposed if their components are between these.
     */
    PVI_PERMUTE_BUILT_SHORT_ROW = 16,
    PVI_PERMUTE_BUILT_LONG_ROW = 2048,

    /* A built-in instance leaves the job to the tiles if it would use less of its items than this.
     */
    PVI_PERMUTE_LEAST_USED_PERCENT = 62,

    /* Neighbouring threads should read at least this many bits in one stretch. */
    PVI_PERMUTE_TOGETHER_BITS = 1024,

    /* In instructions: placing a cursor, a round of its loop, and a wait for memory. */
    PVI_PERMUTE_CURSOR_COST = 30,
    PVI_PERMUTE_ROUND_COST = 12,
    PVI_PERMUTE_WAIT_COST = 300
};

/* The vectors of a row. */
enum {
    /* A row of fewer aligned parts than this is stored part by part. In a longer one, the second
     * number weighs the parts at its ends against the vectors between them. */
    PVI_PERMUTE_SHORT_ROW_PARTS = 40,
    PVI_PERMUTE_END_WEIGHT = 8,

    /* A row has at least so many granules: if tiles cut its run, and if they do not. In a cut one
     * a granule grows only up to the third number of components, since tiles overlap by it. */
    PVI_PERMUTE_ROW_GRANULES = 4,
    PVI_PERMUTE_UNCUT_GRANULES = 2,
    PVI_PERMUTE_GRANULE_ITEMS = 32,

    /* Shorter rows that are not aligned do without planes. */
    PVI_PERMUTE_LEAST_PLANE_ROW_BITS = 4096,

    /* Shorter runs with padding between them are left to the tile kernel. */
    PVI_PERMUTE_LEAST_PADDED_BITS = 4096,

    /* Rows of that length make one run only if a tile has this many of them, or all. */
    PVI_PERMUTE_JOINED_ROWS = 8,

    /* Runs shorter than this have their partial sectors prefetched: with padding, and without. */
    PVI_PERMUTE_PARTIAL_PADDED_BITS = 16384,
    PVI_PERMUTE_PARTIAL_DENSE_BITS = 2048
};

/* The tile. */
enum {
    /* The most that it takes of shared memory, and that it moves, without planes and with. */
    PVI_PERMUTE_SHARED_BYTES = 24576,
    PVI_PERMUTE_TILE_BYTES = 40960,
    PVI_PERMUTE_PLANE_TILE_BYTES = 81920,

    /* The same two for a built-in instance, which has more to set up for each tile. */
    PVI_PERMUTE_BUILT_SHARED_BYTES = 44000,
    PVI_PERMUTE_BUILT_TILE_BYTES = 98304,

    /* The most rows that it has, each of which takes shared memory too. */
    PVI_PERMUTE_MOST_ROWS = 768,

    /* A small job's tiles shrink to no fewer components than this. */
    PVI_PERMUTE_LEAST_TILE = 2048,

    /* An axis with at most this many tiles has them evened out. */
    PVI_PERMUTE_EVEN_TILES = 32,

    /* Tiles whose numbers are this near still find each other's sectors in the cache. */
    PVI_PERMUTE_NEAR_TILES = 128,

    /* A gap of up to this many bits does not end a stretch of memory. */
    PVI_PERMUTE_GAP_BITS = 2048,

    /* In bytes that memory could have moved: a stretch of each array, a run's ragged ends, and a
     * tile. A component that is loaded again costs this share of its first load: compiled, and
     * built in. */
    PVI_PERMUTE_SRC_ROW_COST = 32,
    PVI_PERMUTE_DST_ROW_COST = 48,
    PVI_PERMUTE_END_COST = 192,
    PVI_PERMUTE_TILE_COST = 1024,
    PVI_PERMUTE_REPEAT_PERCENT = 50,
    PVI_PERMUTE_BUILT_REPEAT_PERCENT = 200
};

/* ---- Compiled kernels ---- */

enum {
    /* The most that are kept. Each takes some tens of KiB on the host and on a GPU. */
    PVI_CACHED_KERNELS = 1024,

    /* The launches of so many calls with PV_SPECIALIZE are kept, in about 6 KiB each. */
    PVI_RECENT_CALL_SETS = 128,
    PVI_RECENT_CALL_WAYS = 4
};

/* ---- Batches ---- */

enum {
    /* A thread block of a batch does the work of up to this many, to share the reading of its
     * arguments. With more, a multiprocessor would hold more kinds of job at once than its
     * instruction cache does. It takes one more for each PVI_BATCH_BLOCKS_PER_STEP that follow. */
    PVI_BATCH_MOST_BLOCKS = 5,
    PVI_BATCH_BLOCKS_PER_STEP = 1024
};

/* ---- The tile kernel ---- */

/* The shape of a tile. A row here is a row of a tile: see convert/tile/args.h. */
enum {
    /* A tile's rows are lengthened first, up to this many bits. A longer row gains little. */
    PVI_TILE_LONG_ROW_BITS = 4096,

    /* This length will do where a longer row would need more parameters in shared memory. */
    PVI_TILE_FAIR_ROW_BITS = 1024,

    /* A small job is still cut into this many tiles, as long as each thread has a fragment. */
    PVI_TILE_BUSY_TILES = 512,

    /* How many times longer the destination's rows should be than the source's. Aligned rows get
     * the most if elements widen by that factor, and otherwise 1. Misaligned rows get the most if
     * elements widen by PVI_TILE_MISALIGNED_GROWTH, and the least if they narrow. */
    PVI_TILE_MOST_OUT_WEIGHT = 8,
    PVI_TILE_MISALIGNED_GROWTH = 4,
    PVI_TILE_MISALIGNED_OUT_WEIGHT = 4,
    PVI_TILE_NARROWING_OUT_WEIGHT = 2,

    /* Half rows are tried for a tile whose rows have this many bits, and this extent on the
     * items' axis. */
    PVI_TILE_HALVED_ROW_BITS = 8 * PVI_TILE_LONG_ROW_BITS,
    PVI_TILE_HALVED_EXTENT = 1024,

    /* An axis of fewer than this many tiles gets equal ones, if they have at least this extent. */
    PVI_TILE_EVEN_TILES = 16,
    PVI_TILE_EVEN_LEAST_EXTENT = 16,

    /* Adjusted extents are rounded up to this grain, which keeps rows aligned. Equal tiles shorter
     * than PVI_TILE_EVEN_COARSE_EXTENT take the fine one. */
    PVI_TILE_EXTENT_GRAIN = 32,
    PVI_TILE_FINE_EXTENT_GRAIN = 8,
    PVI_TILE_EVEN_COARSE_EXTENT = 256,

    /* The first budget of shared memory leaves this much for margins and padding. If the true
     * layout does not fit, the budget shrinks to so many eighths, while it is above the least. */
    PVI_TILE_SPARE_BYTES = 768,
    PVI_TILE_RETRY_EIGHTHS = 7,
    PVI_TILE_LEAST_BUDGET_BYTES = 1024,

    /* Below this many components, filling a table for SWAR items costs more than they gain. */
    PVI_TILE_SWAR_COMPONENTS = 1 << 20
};

/* The ends of the destination's rows. */
enum {
    /* The rows of a dense array are joined into one row of the tile if they have fewer than this
     * many bits, or if they share bytes and have at most this many components. */
    PVI_TILE_JOINED_ROW_BITS = 1024,
    PVI_TILE_JOINED_ROW_COMPONENTS = 1024,

    /* Runs that end inside bytes are joined into one row if their pitch and their length are at
     * most these. */
    PVI_TILE_RUN_PITCH_BITS = 256,
    PVI_TILE_RUN_ELEMENTS = 64,

    /* A row of up to this many bits, plus this many units, costs less to store as units than as a
     * head, a middle and a tail. */
    PVI_TILE_SHORT_ROW_BITS = 384,
    PVI_TILE_SHORT_ROW_UNITS = 16,

    /* From these lengths, a row's partial sectors are too small a part of it to be worth
     * prefetching: if padding follows the row, and if another tile's row does. */
    PVI_TILE_PARTIAL_PADDED_BITS = 16384,
    PVI_TILE_PARTIAL_DENSE_BITS = 2048,

    /* A row of up to this many bits takes longer for its partial sectors than for all else. Its
     * tiles get so many tenths of the budget, so that prefetched sectors stay in the cache. */
    PVI_TILE_ENDS_BOUND_ROW_BITS = 3072,
    PVI_TILE_ENDS_BOUND_TENTHS = 7,

    /* Tiles overlap only if their rows are longer than this many bits, and the overlap is at most
     * one part in so many of the tile. */
    PVI_TILE_OVERLAP_ROW_BITS = 512,
    PVI_TILE_OVERLAP_RATIO = 3,

    /* From this extent, a tile's overlap is rounded up to PVI_TILE_EXTENT_GRAIN. */
    PVI_TILE_ROUND_OVERLAP_EXTENT = 512
};

/* How tiles are shared among thread blocks and threads. */
enum {
    /* Tiles whose numbers are this close run at about the same time. */
    PVI_TILE_NEAR_TILES = 128,

    /* A thread block that takes several tiles takes one for each PVI_TILE_TILES_PER_STEP in the
     * launch, but at least this many. */
    PVI_TILE_LEAST_BLOCK_TILES = 4,
    PVI_TILE_TILES_PER_STEP = 2048,

    /* The last tiles of a launch have a thread block each, so that it ends evenly. They number this
     * many times the tiles that an earlier thread block takes. */
    PVI_TILE_TAIL_TILES = 128,

    /* A plain conversion whose two widths add up to this many bits is bound by memory, so its
     * thread blocks take one tile each. */
    PVI_TILE_MEMORY_BOUND_BITS = 24,

    /* What starting a cursor costs, in strides, in a thread map over rows and over fragments. */
    PVI_TILE_ROW_CURSOR_COST = 3,
    PVI_TILE_FRAGMENT_CURSOR_COST = 1
};

/* ---- Computed scales ---- */

/* The fused kernels. */
enum {
    /* Blocks that end in the middle of a fragment are paired up to this length. In a longer one,
     * half a fragment left idle hardly matters. */
    PVI_FUSED_LONGEST_PAIRED_BLOCK = 256,

    /* A group of threads widens only while a block keeps this many min/max entries. One thread
     * reduces so few about as fast as a group would. */
    PVI_FUSED_LEAST_ENTRIES = 8,

    /* The shared memory that caches fragments, which must be whole rounds. More would leave too
     * little L1 cache for the loads. */
    PVI_FUSED_CACHE_BYTES = 32 * 1024,

    /* A job of this many components fills any GPU. Its thread blocks may then take up to so many
     * rounds to leave fewer threads idle, and at least so many from 16 bits to 4. */
    PVI_FUSED_BUSY_COMPONENTS = 1 << 24,
    PVI_FUSED_MOST_ROUNDS = 3,
    PVI_FUSED_16_TO_4_ROUNDS = 2
};

/* The kernels that reduce blocks to summaries. */
enum {
    /* This many threads fill any GPU. The general kernel cuts blocks into parts until it has them.
     */
    PVI_REDUCE_BUSY_THREADS = 1 << 18,

    /* It also takes any job of fewer components than this, so that a batch of small ones needs no
     * launch for each type. */
    PVI_REDUCE_DENSE_COMPONENTS = 4096,

    /* A team of the general kernel grows only while each thread has this many components to read,
     * or half a strip in a block of PVI_REDUCE_LONG_BLOCK. */
    PVI_REDUCE_LEAST_STRIP = 8,
    PVI_REDUCE_LONG_BLOCK = 1024,

    /* Neighbouring threads read one block if it is this long on the source's fastest axis.
     * Otherwise each has a block of its own, if there are at least this many. */
    PVI_REDUCE_COALESCED = 32,

    /* A team of the join kernel grows only while each thread has this many parts. */
    PVI_JOIN_LEAST_PARTS = 4,

    /* The thread blocks of a dense kernel that an H100 or an H200 runs at once, and how many
     * numbers of such waves are tried. */
    PVI_REDUCE_WAVE_THREAD_BLOCKS = 528,
    PVI_REDUCE_TRIED_WAVES = 6,

    /* The runs kernel cuts large blocks into pieces of this many chunks. */
    PVI_RUNS_PIECE_CHUNKS = 8192,

    /* Its teams grow while each thread has this many chunks. Up to 1 << this many threads, they
     * grow while each has a strip of this many in a run. */
    PVI_RUNS_THREAD_CHUNKS = 64,
    PVI_RUNS_LEAST_TEAM_SHIFT = 1,
    PVI_RUNS_STRIP_CHUNKS = 8,

    /* The columns kernel folds rows of up to this many vectors, and cuts longer ones into tiles of
     * about this many bits. Skewed tiles of counted codes are twice as wide, since each reads a
     * cache line of its neighbour's. */
    PVI_COLUMNS_FOLDED_VECTORS = 64,
    PVI_COLUMNS_TILE_BITS = 2048,

    /* A thread takes at least this many rows if it can. Gathering its sums at the end costs about
     * as much as reading this many more for each position of its vector. */
    PVI_COLUMNS_LEAST_THREAD_ROWS = 16,
    PVI_COLUMNS_ENDING_TURNS = 12,

    /* The summaries of its parts may take this much scratch memory, or half the source's size. */
    PVI_COLUMNS_FREE_PARTIAL_BYTES = 64 << 20
};

/* The dense reductions leave more components than this, which only repeats can give, to the general
 * kernel. Their own counts then cannot overflow. */
#define PVI_REDUCE_MOST_COMPONENTS ((int64_t)1 << 44)

/* ---- The kernels for records (convert/records/) ---- */
enum {
    /* A built-in instance takes longer to start, so its threads decode up to so many sections: of
     * plain records, and of scaled ones that have inner scales or go to 16 bits. The job must keep
     * the third number of threads. */
    PVI_RECORD_MOST_SECTIONS = 32,
    PVI_SCALED_MOST_SECTIONS = 8,
    PVI_RECORD_BUSY_THREADS = 1 << 20,

    /* Scaled records are prefetched as far ahead as the job takes to move this much. Three times as
     * far, they leave the cache before they are read. Plain records lose by any prefetching. */
    PVI_SCALED_AHEAD_BYTES = 12 << 20,

    /* An axis with rows for this many groups loses little to the last, which is not full. */
    PVI_RECORD_GROUPS = 16,

    /* The lanes of a job that takes two steps, at a time; and the same under the tests' switch. */
    PVI_RECORD_SCRATCH_BYTES = 32 << 20,
    PVI_RECORD_TEST_SCRATCH_BYTES = 8192
};

#endif
