/* The table of named formats. codec/scaled.h explains the members of a scaled record. */
#include "formats/table.h"

/* The outer level of 2-bit samples that baseband uses: the mean of Gaussian noise there. */
#define HIGH 3.316505F

static const float rising_1[] = {-1, 1};
static const float falling_1[] = {1, -1};
static const float rising_2[] = {-HIGH, -1, 1, HIGH};
static const float sign_first_2[] = {-HIGH, 1, -1, HIGH};

/* clang-format off */
#define EIGHT_BITS "record:1:u0-0,u1-1,u2-2,u3-3,u4-4,u5-5,u6-6,u7-7"
#define FOUR_PAIRS "record:1:u0-1,u2-3,u4-5,u6-7"
#define TWO_NIBBLES "record:1:u0-3,u4-7"
#define ONE_BYTE "record:1:u0-7"

/* Planes of codes that start at a byte. Sixteen or 32 codes lie in neighbouring bytes, and the next
 * ones in the higher bits of the same bytes. */
#define NIBBLES_BY_16(byte) {8 * (byte), 4, 8, {4, 128, 256, 512}}
#define NIBBLES_BY_32(byte) {8 * (byte), 4, 8, {128, 4, 256, 512}}
#define PAIRS_BY_32(byte)   {8 * (byte), 2, 8, {128, 2, 4, 256}}
#define BITS_BY_32(byte)    {8 * (byte), 1, 8, {128, 1, 2, 4}}
#define BITS_IN_ORDER(byte) {8 * (byte), 1, 1, {16}}

/* Eight scales and eight minima of 6 bits, in bytes 4 to 15. */
#define SIX_BIT_SCALES                                                                             \
    .inner_scale = {.low = {32, 4, 0, {0, 8, 16, 64}}, .high = {36, 2, 0, {0, 8, 16, 2}}},         \
    .inner_minimum = {.low = {64, 4, 0, {0, 8, 16, 36}}, .high = {68, 2, 0, {0, 8, 16, 2}}}

#define IQ4_LEVELS                                                                                 \
    .has_levels = true,                                                                            \
    .levels = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}

const pvi_named_format pvi_named_formats[] = {
    /* ---- Cameras ---- */
    {"raw10", "MIPI CSI-2 RAW10: four high bytes, then their low bits",
     .record = "record:5:u0-7+32-33,u8-15+34-35,u16-23+36-37,u24-31+38-39"},
    {"raw12", "MIPI CSI-2 RAW12: two high bytes, then their low bits",
     .record = "record:3:u0-7+16-19,u8-15+20-23"},
    {"raw14", "MIPI CSI-2 RAW14: four high bytes, then their low bits",
     .record = "record:7:u0-7+32-37,u8-15+38-43,u16-23+44-49,u24-31+50-55"},
    {"mono10packed", "GigE Vision: the low bits of two pixels between their high bytes",
     .record = "record:3:u0-7+8-9,u16-23+12-13"},
    {"mono12packed", "GigE Vision: the low bits of two pixels between their high bytes",
     .record = "record:3:u0-7+8-11,u16-23+12-15"},
    {"mono1p", "GenICam: 1-bit pixels, low bits first", .record = EIGHT_BITS},
    {"mono2p", "GenICam: 2-bit pixels, low bits first", .record = FOUR_PAIRS},
    {"mono4p", "GenICam: 4-bit pixels, low bits first", .record = TWO_NIBBLES},
    {"mono10p", "GenICam: 10-bit pixels without gaps, low bits first",
     .record = "record:5:u0-9,u10-19,u20-29,u30-39"},
    {"mono12p", "GenICam: 12-bit pixels without gaps, low bits first",
     .record = "record:3:u0-11,u12-23"},
    {"mono14p", "GenICam: 14-bit pixels without gaps, low bits first",
     .record = "record:7:u0-13,u14-27,u28-41,u42-55"},
    {"mono8", "GenICam: a byte for each pixel", .record = ONE_BYTE},
    {"mono10", "GenICam: the low 10 bits of a little-endian word", .record = "record:2:u0-9"},
    {"mono12", "GenICam: the low 12 bits of a little-endian word", .record = "record:2:u0-11"},
    {"mono14", "GenICam: the low 14 bits of a little-endian word", .record = "record:2:u0-13"},
    {"mono16", "GenICam: a little-endian word for each pixel", .record = "record:2:u0-15"},
    {"y10bpack", "V4L2: 10-bit pixels without gaps, high bits first",
     .record = "record:5:u0-7+14-15,u8-13+20-23,u16-19+26-31,u24-25+32-39"},
    {"dpx10", "RGB DPX, method A: three samples in a big-endian word, the first highest",
     .record = "record:4:u0-7+14-15,u8-13+20-23,u16-19+26-31"},

    /* ---- Video ---- */
    {"v210", "10-bit 4:2:2 video, in the order Cb Y Cr Y",
     .record = "record:16:u0-9,u10-19,u20-29,u32-41,u42-51,u52-61,"
               "u64-73,u74-83,u84-93,u96-105,u106-115,u116-125"},
    {"v210_y", "The Y plane of v210",
     .record = "record:16:u10-19,u32-41,u52-61,u74-83,u96-105,u116-125"},
    {"v210_cb", "The Cb plane of v210", .record = "record:16:u0-9,u42-51,u84-93"},
    {"v210_cr", "The Cr plane of v210", .record = "record:16:u20-29,u64-73,u106-115"},
    {"rgb565", "Red, green and blue in a little-endian word, red highest",
     .record = "record:2:u11-15,u5-10,u0-4"},

    /* ---- Radio ---- */
    {"vdif1", "VDIF samples of 1 bit", .record = EIGHT_BITS, .levels = {.listed = rising_1}},
    {"vdif2", "VDIF samples of 2 bits", .record = FOUR_PAIRS, .levels = {.listed = rising_2}},
    {"vdif4", "VDIF samples of 4 bits", .record = TWO_NIBBLES, .levels = {NULL, 8, 2.95F}},
    {"vdif8", "VDIF samples of 8 bits", .record = ONE_BYTE, .levels = {NULL, 127.5F, 35.5F}},
    {"mark5b1", "Mark 5B samples of 1 bit", .record = EIGHT_BITS, .levels = {.listed = falling_1}},
    {"mark5b2", "Mark 5B samples of 2 bits", .record = FOUR_PAIRS,
     .levels = {.listed = sign_first_2}},
    {"sc12", "12-bit I and Q, high bits first in little-endian words",
     .record = "record:12:i20-31,i8-19,i0-7+60-63,i48-59,i36-47,i32-35+88-95,i76-87,i64-75"},

    /* ---- Sound ---- */
    {"ulaw", "G.711 mu-law, as 16-bit samples", .record = ONE_BYTE, .law = PVI_MU_LAW},
    {"alaw", "G.711 A-law, as 16-bit samples", .record = ONE_BYTE, .law = PVI_A_LAW},

    /* ---- GGUF ---- */
    {"q4_0", "GGUF: 4-bit codes and a scale", .bytes = 18, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(2), .zero = 8}, .rule = PVI_SIGNED_MAX}},
    {"q4_1", "GGUF: 4-bit codes, a scale and an offset", .bytes = 20, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(4)}, .offset_byte = 2, .rule = PVI_MIN_TO_MAX}},
    {"q5_0", "GGUF: 5-bit codes and a scale", .bytes = 22, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(6), .high = BITS_IN_ORDER(2), .zero = 16},
                .rule = PVI_SIGNED_MAX}},
    {"q5_1", "GGUF: 5-bit codes, a scale and an offset", .bytes = 24, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(8), .high = BITS_IN_ORDER(4)}, .offset_byte = 2,
                .rule = PVI_MIN_TO_MAX}},
    {"q8_0", "GGUF: 8-bit codes and a scale", .bytes = 34, .length = 32,
     .scaled = {.code = {.low = {16, 8, 8, {128}}}, .rule = PVI_ABS_MAX}},
    {"tq2_0", "GGUF: ternary codes in 2 bits, and a scale", .bytes = 66, .length = 256,
     .scaled = {.code = {.low = PAIRS_BY_32(0), .zero = 1}, .scale_byte = 64, .rule = PVI_ABS_MAX}},
    {"gguf_mxfp4", "GGUF: e2m1 codes and a power of two", .bytes = 17, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(1)}, .rule = PVI_POWER_OF_TWO, .has_levels = true,
                .levels = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}}},
    {"q2_k", "GGUF: 2-bit codes, with 4-bit scales and minima", .bytes = 84, .length = 256,
     .scaled = {.code = {.low = PAIRS_BY_32(16)},
                .inner_scale = {.low = {0, 4, 0, {8, 16, 32, 64}}},
                .inner_minimum = {.low = {4, 4, 0, {8, 16, 32, 64}}},
                .scale_byte = 80, .offset_byte = 82}},
    {"q3_k", "GGUF: 3-bit codes, with 6-bit scales", .bytes = 110, .length = 256,
     .scaled = {.code = {.low = PAIRS_BY_32(32), .high = BITS_BY_32(0), .zero = 4},
                .inner_scale = {.low = {768, 4, 0, {8, 16, 32, 4}},
                                .high = {832, 2, 0, {8, 16, 2, 4}}, .zero = 32},
                .scale_byte = 108}},
    {"q4_k", "GGUF: 4-bit codes, with 6-bit scales and minima", .bytes = 144, .length = 256,
     .scaled = {.code = {.low = NIBBLES_BY_32(16)}, SIX_BIT_SCALES, .offset_byte = 2}},
    {"q5_k", "GGUF: 5-bit codes, with 6-bit scales and minima", .bytes = 176, .length = 256,
     .scaled = {.code = {.low = NIBBLES_BY_32(48), .high = BITS_BY_32(16)}, SIX_BIT_SCALES,
                .offset_byte = 2}},
    {"q6_k", "GGUF: 6-bit codes, with 8-bit scales", .bytes = 210, .length = 256,
     .scaled = {.code = {.low = {0, 4, 8, {128, 256, 4, 512}},
                         .high = PAIRS_BY_32(128), .zero = 32},
                .inner_scale = {.low = {1536, 8, 0, {8, 16, 32, 64}}},
                .scale_byte = 208}},
    {"iq4_nl", "GGUF: 16 uneven levels and a scale", .bytes = 18, .length = 32,
     .scaled = {.code = {.low = NIBBLES_BY_16(2)}, IQ4_LEVELS}},
    {"iq4_xs", "GGUF: 16 uneven levels, with 6-bit scales", .bytes = 136, .length = 256,
     .scaled = {.code = {.low = NIBBLES_BY_16(8)}, IQ4_LEVELS,
                .inner_scale = {.low = {32, 4, 0, {0, 4, 8, 16}},
                                .high = {16, 2, 0, {0, 2, 4, 8}}, .zero = 32}}},
};
/* clang-format on */

const int pvi_named_format_count = sizeof pvi_named_formats / sizeof pvi_named_formats[0];
