/* Cuts each span into pieces that come from one byte and go to one 16-bit word, and packs the
 * pieces of each segment into as few moves as a greedy search finds. */
#include "cpu/schedule/bit_shuffle.h"

enum {
    SEGMENT_BITS = 8 * PVI_SEGMENT_BYTES,
    WORD_BITS = 16,
    NO_BYTE = 0x80, /* The index for which a byte shuffle gives 0. */

    /* About the instructions of a move, and those that load a window. */
    MOVE_COST = 5,
    WINDOW_COST = 3,

    /* To waste less of its last segment, a cell grows to at most so many bytes a side, and spans.
     */
    MOST_CHOSEN_BYTES = 192,
    MOST_CHOSEN_SPANS = 128
};

static int choose_cell_units(const pvi_bit_map *map) {
    const int shorter = (int)pvi_min(map->in_bytes, map->out_bytes);
    const int longer = (int)pvi_max(map->in_bytes, map->out_bytes);
    const int least = (int)pvi_ceil_div(PVI_SEGMENT_BYTES, shorter);
    if (least * longer > PVI_MAX_CELL_BYTES) {
        return PVI_MAX_CELL_BYTES / longer;
    }
    int best = least;
    for (int units = least + 1;
         units * longer <= MOST_CHOSEN_BYTES && units * map->count <= MOST_CHOSEN_SPANS; units++) {
        /* A longer cell must save a sixteenth of the segments. */
        const int64_t segments = pvi_ceil_div((int64_t)units * map->out_bytes, PVI_SEGMENT_BYTES);
        const int64_t best_segments =
            pvi_ceil_div((int64_t)best * map->out_bytes, PVI_SEGMENT_BYTES);
        best = 16 * segments * best <= 15 * best_segments * units ? units : best;
    }
    return best;
}

typedef struct piece {
    uint16_t byte; /* Its source in the cell. */
    uint8_t slot;  /* The byte of the segment that the source is picked for. */
    uint8_t turn;  /* The count by which its word is then rotated. */
    uint16_t mask;
} piece;

/* The pieces of one segment, by rising source. */
typedef struct piece_list {
    int count;
    piece at[SEGMENT_BITS];
} piece_list;

static void add_piece(piece_list *list, int from, int to, int bits) {
    const int distance = (to - from % 8) & (WORD_BITS - 1);
    const piece added = {(uint16_t)(from / 8), (uint8_t)(to / WORD_BITS * 2 + distance / 8),
                         (uint8_t)(distance % 8), (uint16_t)(pvi_mask(bits) << to % WORD_BITS)};
    int place = list->count++;
    for (; place > 0 && list->at[place - 1].byte > added.byte; place--) {
        list->at[place] = list->at[place - 1];
    }
    list->at[place] = added;
}

/* Lists the pieces of the segment that starts at `first_bit` of a cell's output. */
static void list_pieces(piece_list *list, const pvi_bit_map *map, int units, int first_bit) {
    const int unit_bits = 8 * map->out_bytes;
    list->count = 0;
    for (int unit = first_bit / unit_bits;
         unit < units && unit * unit_bits < first_bit + SEGMENT_BITS; unit++) {
        for (const pvi_bit_span *span = map->span; span < map->span + map->count; span++) {
            const int start = unit * unit_bits + span->to - first_bit;
            const int end = (int)pvi_min(start + span->bits, SEGMENT_BITS);
            for (int to = (int)pvi_max(start, 0), bits = 0; to < end; to += bits) {
                const int from = 8 * unit * map->in_bytes + span->from + to - start;
                bits = (int)pvi_min(pvi_min(end - to, 8 - from % 8), WORD_BITS - to % WORD_BITS);
                add_piece(list, from, to, bits);
            }
        }
    }
}

static bool try_to_join(pvi_bit_move *move, piece added) {
    const int index = added.byte - move->window;
    const int word = added.slot / 2;
    if (index >= PVI_SEGMENT_BYTES ||
        (move->mask[word] != 0 && move->power[word] != 1 << added.turn) ||
        (move->index[added.slot] != NO_BYTE && move->index[added.slot] != index)) {
        return false;
    }
    move->index[added.slot] = (uint8_t)index;
    move->power[word] = (uint16_t)(1 << added.turn);
    move->mask[word] |= added.mask;
    return true;
}

/* Returns how many moves it made. No window starts after `last_window`. If the moves `share`
 * windows, a new one takes that of the one before where it can. */
static int pack_pieces(pvi_bit_move *moves, const piece_list *list, int last_window, bool shares) {
    int count = 0;
    for (const piece *next = list->at; next < list->at + list->count; next++) {
        int number = 0;
        while (number < count && !try_to_join(&moves[number], *next)) {
            number++;
        }
        if (number == count) {
            const int before = count > 0 ? moves[count - 1].window : -PVI_SEGMENT_BYTES;
            const int window = shares && next->byte < before + PVI_SEGMENT_BYTES
                                   ? before
                                   : (int)pvi_min(next->byte, last_window);
            moves[count] = (pvi_bit_move){.window = (uint16_t)window, .loads = window != before};
            memset(moves[count].index, NO_BYTE, PVI_SEGMENT_BYTES);
            (void)try_to_join(&moves[count++], *next);
        }
    }
    return count;
}

static uint8_t rotation_of(const pvi_bit_move *move) {
    bool turns = false;
    uint8_t rotation = 0;
    for (int word = 0; word < SEGMENT_BITS / WORD_BITS; word++) {
        const int wrapped = move->power[word] - 1;
        turns |= wrapped > 0;
        rotation |= (move->mask[word] & ~wrapped ? PVI_KEEPS_RAISED : 0) |
                    (move->mask[word] & wrapped ? PVI_KEEPS_WRAPPED : 0);
    }
    return turns ? rotation : 0;
}

static int cost_of(const pvi_bit_move *moves, int count) {
    int cost = 0;
    for (int i = 0; i < count; i++) {
        cost += MOVE_COST + (moves[i].loads ? WINDOW_COST : 0);
    }
    return cost;
}

static int pack_cheaply(pvi_bit_move *moves, const piece_list *list, int last_window) {
    const int shared_cost = cost_of(moves, pack_pieces(moves, list, last_window, true));
    const int count = pack_pieces(moves, list, last_window, false);
    return cost_of(moves, count) <= shared_cost ? count
                                                : pack_pieces(moves, list, last_window, true);
}

/* Returns whether the segment has any signs to extend. */
static bool mark_extensions(pvi_bit_segment *segment, const pvi_bit_map *map) {
    const int unit_bits = 8 * map->out_bytes;
    const int first_bit = 8 * segment->first;
    bool has_signs = false;
    for (int unit = first_bit / unit_bits; unit * unit_bits < first_bit + SEGMENT_BITS; unit++) {
        for (const pvi_bit_span *span = map->span; span < map->span + map->count; span++) {
            const int sign = unit * unit_bits + span->to + span->bits - 1 - first_bit;
            for (int bit = sign; sign >= 0 && bit < pvi_min(sign + span->extension, SEGMENT_BITS);
                 bit++) {
                segment->extension[bit / 8] |= (uint8_t)(1 << bit % 8);
                has_signs = true;
            }
        }
    }
    return has_signs;
}

void pvi_make_bit_shuffle(pvi_bit_shuffle *shuffle, pvi_bit_move *moves, const pvi_bit_map *map) {
    const int units = choose_cell_units(map);
    const int last_window = units * map->in_bytes - PVI_SEGMENT_BYTES;
    const int last_segment = units * map->out_bytes - PVI_SEGMENT_BYTES;
    *shuffle = (pvi_bit_shuffle){
        .moves = moves,
        .in_bytes = map->in_bytes,
        .out_bytes = map->out_bytes,
        .cell_units = units,
        .overshoots = last_window < 0 || last_segment < 0,
        .segment_count = (int32_t)pvi_ceil_div((int64_t)units * map->out_bytes, PVI_SEGMENT_BYTES),
    };
    for (int number = 0; number < shuffle->segment_count; number++) {
        pvi_bit_segment *segment = &shuffle->segment[number];
        segment->first =
            (uint16_t)pvi_min((int64_t)number * PVI_SEGMENT_BYTES, pvi_max(last_segment, 0));
        piece_list list;
        list_pieces(&list, map, units, 8 * segment->first);
        segment->move_count = (uint16_t)pack_cheaply(moves, &list, (int)pvi_max(last_window, 0));
        shuffle->has_signs |= mark_extensions(segment, map);
        shuffle->move_count += segment->move_count;
        for (const pvi_bit_move *end = moves + segment->move_count; moves < end; moves++) {
            moves->rotation = rotation_of(moves);
        }
    }
}
