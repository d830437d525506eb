/* Layouts that are hard to cut into chunks, and one for each way across the bus. */
#include "runtime/transfer.h"

#include <string.h>

enum {
    U7 = PV_KIND_UINT << 8 | 7,
    U11 = PV_KIND_UINT << 8 | 11,
    U13 = PV_KIND_UINT << 8 | 13,
    I19 = PV_KIND_INT << 8 | 19
};

/* clang-format off */
const recipe recipes[] = {
    {"dense copy", PV_OP_COPY, 1, {9001}, .dst = {PV_U16, {16}, 8}, .src = {PV_U16, {16}, 24}},
    {"wide rows", PV_OP_COPY, 2, {19, 1001},
     .dst = {PV_U8, {8200, 8}, 8}, .src = {PV_U8, {24000, 8}, 0}},
    {"narrow rows", PV_OP_COPY, 2, {1501, 3},
     .dst = {PV_U32, {160, 32}, 0}, .src = {PV_U32, {128, 32}, 0}},
    {"rows of 100 bytes", PV_OP_COPY, 2, {201, 100},
     .dst = {PV_U8, {896, 8}, 0}, .src = {PV_U8, {1024, 8}, 0}},
    {"every third element", PV_OP_CONVERT, 1, {5001},
     .dst = {PV_I16, {48}, 16}, .src = {PV_I8, {24}, 8}},
    {"half padding", PV_OP_CONVERT, 2, {15, 700},
     .dst = {PV_I32, {22400, 32}, 0}, .src = {PV_I16, {20000, 16}, 8}},
    {"rows that share bytes", PV_OP_COPY, 2, {333, 31},
     .dst = {U13, {407, 13}, 3}, .src = {U13, {403, 13}, 5}},
    {"byte order", PV_OP_CONVERT, 1, {5000},
     .dst = {PV_U32, {32}, 0}, .src = {PV_U32 | PV_BE, {32}, 0}},
    {"frames", PV_OP_CONVERT, 2, {9, 2400},
     .dst = {PV_I16, {38400, 16}, 0}, .src = {PV_I8, {19456, 8}, 256}},
    {"rows longer than a slot", PV_OP_PACK, 2, {2, 4999},
     .dst = {I19, {95001, 19}, 1}, .src = {PV_I32, {160000, 32}, 0},
     .traits = COUNTS_CLIPPED},
    {"transposed", PV_OP_CONVERT, 2, {131, 129},
     .dst = {U11, {1419, 11}, 0}, .src = {PV_U12, {12, 1600}, 4}},
    {"flipped, in 3D", PV_OP_CONVERT, 3, {5, 37, 41},
     .dst = {PV_I32, {-50000, 1344, 32}, 16}, .src = {PV_I16, {26000, -672, -16}, 8}},
    {"a sparse column", PV_OP_CONVERT, 2, {2, 700},
     .dst = {PV_I64, {64, 136}, 0}, .src = {PV_U64, {400000, 320}, 0}},
    {"a repeated row", PV_OP_CONVERT, 2, {3, 5003},
     .dst = {PV_I16, {80064, 16}, 0}, .src = {PV_I16, {0, 16}, 0}},
    {"a sliding window", PV_OP_CONVERT, 2, {900, 7},
     .dst = {PV_F32, {224, 32}, 0}, .src = {PV_I16, {32, 16}, 0}},
    {"conjugated", PV_OP_CONVERT, 2, {3, 1777},
     .dst = {PV_CF32, {113792, 64}, 0}, .src = {PV_CI16, {56896, 32}, 0}, .traits = CONJUGATES},
    {"stochastic", PV_OP_QUANTIZE, 2, {90, 101},
     .dst = {PV_I16, {16, 1440}, 0}, .src = {PV_I16, {1616, 16}, 0}, .block = {7, 9},
     .traits = STOCHASTIC},
    {"from two pieces", PV_OP_UNPACK, 2, {3001, 4},
     .dst = {PV_U16, {64, 16}, 0}, .src = {PV_U8, {40, 8}, 0}, .low = {PV_U2, {40, 2}, 32}},
    {"from two planes", PV_OP_UNPACK, 1, {12001},
     .dst = {PV_U16, {16}, 0}, .src = {PV_U8, {-8}, 48024}, .low = {PV_U2, {4}, 1}},
    {"to two planes", PV_OP_PACK, 1, {12000},
     .dst = {PV_U8, {8}, 0}, .src = {PV_U16, {16}, 0}, .low = {PV_U2, {2}, 96008}},
    {"to two pieces", PV_OP_PACK, 2, {3001, 4},
     .dst = {PV_U8, {48, 8}, 0}, .src = {U11, {44, 11}, 0}, .low = {PV_U2, {48, 2}, 33},
     .traits = COUNTS_CLIPPED},
    {"scales for small blocks", PV_OP_QUANTIZE, 2, {3, 5001},
     .dst = {PV_I8, {40008, 8}, 0}, .src = {PV_I16, {80032, -16}, 0}, .block = {1, 32},
     .traits = COMPUTES_SCALES | WITH_GLOBAL_SCALE},
    {"scales against the order of dst", PV_OP_QUANTIZE, 2, {301, 53},
     .dst = {U7, {-371, -7}, 0}, .src = {PV_I16, {848, 16}, 0}, .block = {8, 5},
     .traits = COMPUTES_SCALES | WITH_ZERO_POINT},
    {"scales for columns", PV_OP_QUANTIZE, 2, {120, 130},
     .dst = {PV_I8, {1040, 8}, 0}, .src = {PV_I16, {2080, 16}, 0}, .block = {120, 1},
     .traits = COMPUTES_SCALES},
    {"scales for blocks larger than a slot", PV_OP_QUANTIZE, 2, {2, 7000},
     .dst = {PV_U8, {56008, -8}, 0}, .src = {PV_I16, {112000, 16}, 0}, .block = {1, 4500},
     .traits = COMPUTES_SCALES | WITH_ZERO_POINT | WITH_GLOBAL_SCALE | COUNTS_CLIPPED},
    {"one scale", PV_OP_QUANTIZE, 1, {9000},
     .dst = {PV_I4, {4}, 4}, .src = {PV_I16, {16}, 0}, .block = {9000}, .traits = COMPUTES_SCALES},
    {"padded pixels", PV_OP_COPY, 2, {3001, 3},
     .dst = {PV_U8, {32, 8}, 0}, .src = {PV_U8, {24, 8}, 8}, .padding = {0, 1}},
    {"a letterbox", PV_OP_CONVERT, 3, {2, 37, 61},
     .dst = {PV_F32, {140000, 2080, 32}, 0}, .src = {PV_U8, {8, 976, 16}, 0}, .padding = {1, 27, 3}},
    {"padded, with scales", PV_OP_QUANTIZE, 2, {70, 100},
     .dst = {PV_I4, {516, 4}, 4}, .src = {PV_I16, {1600, 16}, 0}, .block = {1, 32},
     .traits = COMPUTES_SCALES | COUNTS_CLIPPED, .padding = {9, 28}},
    {"taken rows", PV_OP_PROMOTE, 2, {61, 301},
     .dst = {PV_F16, {4864, 16}, 0}, .src = {PV_I4, {1208, 4}, 8}, .block = {1, 301},
     .traits = TAKES},
    {"put rows", PV_OP_COPY, 2, {75, 200},
     .dst = {PV_U8, {-1664, 8}, 0}, .src = {PV_U8, {1600, 8}, 0},
     .traits = PUTS | COUNTS_CLIPPED},
    {"put rows, with scales", PV_OP_QUANTIZE, 2, {50, 256},
     .dst = {PV_I8, {2176, 8}, 0}, .src = {PV_I16, {4096, 16}, 0}, .block = {1, 128},
     .traits = PUTS | COMPUTES_SCALES},
    {"a table with a missing value", PV_OP_CONVERT, 1, {9001},
     .dst = {PV_U16, {16}, 0}, .src = {PV_U12, {12}, 4},
     .traits = LOOKS_UP | HAS_MISSING | COUNTS_CLIPPED},
    {"taken from itself", PV_OP_COPY, 2, {101, 50},
     .dst = {PV_U16, {816, 16}, 0}, .src = {PV_U16, {816, 16}, 0},
     .traits = TAKES | IN_ONE_BUFFER},
    {"transposed onto itself", PV_OP_COPY, 2, {101, 101},
     .dst = {PV_U12, {1220, 12}, 0}, .src = {PV_U12, {12, 1220}, 0},
     .traits = IN_ONE_BUFFER},
    {"packed onto itself in two pieces", PV_OP_PACK, 2, {1500, 4},
     .dst = {PV_U8, {40, 8}, 0}, .src = {U11, {-44, 11}, 0}, .low = {PV_U2, {40, 2}, 32},
     .traits = IN_ONE_BUFFER},
};
/* clang-format on */

const int recipe_count = PVT_COUNT(recipes);

const recipe *recipe_named(const char *name) {
    for (int i = 0; i < recipe_count; i++) {
        if (strcmp(recipes[i].name, name) == 0) {
            return &recipes[i];
        }
    }
    pvt_fail("there is no recipe '%s'", name);
}
