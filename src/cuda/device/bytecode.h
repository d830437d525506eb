/* Bytecode: the GPU's form of a program (program/program.h), as a short list of instructions that
 * each act on all the items of a thread's fragment. interpreter.cuh runs it.
 *
 * Testing every option for every fragment would cost more than the arithmetic, and a kernel for
 * every combination would be too many. With a list, a fragment pays one jump for each instruction
 * that it needs. */
#ifndef PVI_CUDA_DEVICE_BYTECODE_H
#define PVI_CUDA_DEVICE_BYTECODE_H

#include "cuda/device/args.h"

/* An item holds a code, an integer, or the bits of a float: an f32, or an f64 if the bytecode is
 * `in_f64`. Codes come in with zeros above their width, and may go out with anything there. */
enum pvi_opcode {
    /* Instructions on bits. */
    PVI_REVERSE_ITEMS,
    PVI_SWAP_BYTES, /* The code has `operand` bits. */
    PVI_MASK,
    PVI_SHIFT_LEFT,
    PVI_SHIFT_RIGHT,
    PVI_APPEND_LOW_PIECE,
    PVI_MARK_IMAGINARY, /* Sets the bits of `operand` in imaginary items. */
    PVI_LOOK_UP,        /* Replaces a code by its entry in Tables::by_code. */
    PVI_LOOK_UP_ENTRY,  /* The same in the caller's table, whose entries have `operand` bytes. */
    PVI_FILL_ITEMS,
    PVI_SCALAR_FUNCTION,

    /* Instructions on integers. */
    PVI_EXTEND_SIGN, /* `operand` is the number of spare bits above the code. */
    PVI_FROM_SIGN_BIT,
    PVI_NEGATE_INTEGERS,
    PVI_SHIFT_RIGHT_SIGNED,
    PVI_INTEGER_TO_SIGN_BIT,
    PVI_COUNT_INTEGERS, /* Counts those that will be clamped. `operand` is 1 if they are signed. */
    PVI_CLAMP_SIGNED,
    PVI_CLAMP_UNSIGNED,
    PVI_OFFSET_INTEGERS, /* See `sum`. It also counts. The code has `operand` bits. */

    /* Keeps a sticky bit, so that rounding to f32 and then to bf16 rounds once. `operand` is 1 if
     * they are signed. */
    PVI_FOLD_LOW_BITS,

    /* From codes and integers to floats. */
    PVI_FROM_UNSIGNED,
    PVI_FROM_MASKED, /* The bits under the mask `operand`, less a zero point: see masked_zero. */
    PVI_FROM_SIGNED, /* Includes PVI_EXTEND_SIGN. */
    PVI_FROM_UNSIGNED_OR_NAN, /* These two give NaN for the missing value. */
    PVI_FROM_SIGNED_OR_NAN,
    PVI_FROM_F16,
    PVI_FROM_BF16,
    PVI_F32_TO_F64,

    /* Instructions on floats. Their number is `operand` as an f32, or in f64
     * f64_number[operand]. */
    PVI_NEGATE_FLOATS,
    PVI_ADD_NUMBER,
    PVI_MULTIPLY_NUMBER,
    PVI_DIVIDE_NUMBER,
    PVI_MULTIPLY_SCALE,
    PVI_DIVIDE_SCALE,
    PVI_ADD_OFFSET,        /* Adds the offset times the number, which is 1 or -1. */
    PVI_ADD_ZERO_POINT,    /* The same for the zero point. */
    PVI_ADD_ZERO_FRACTION, /* Adds the zero point less its floor. */
    PVI_ADD_ZERO_FLOOR,
    PVI_ROUND_EVEN,
    PVI_ROUND_DOWN,
    PVI_ROUND_UP,
    PVI_TRUNCATE, /* Adds the number to the magnitude, and then truncates. */
    PVI_ROUND_AT_RANDOM,
    PVI_ROUND_FLOAT_AT_RANDOM,
    PVI_COUNT_NANS,
    PVI_COUNT_FLOATS,
    PVI_ZERO_NANS,

    /* From floats to codes, and from f64 to f32. */
    PVI_TO_SIGNED,                 /* Rounds to even, and includes PVI_CLAMP_SIGNED. */
    PVI_TO_SIGNED_PLUS_NUMBER,     /* The same, adding the whole zero point `operand`. */
    PVI_TO_SIGNED_PLUS_ZERO_POINT, /* The same, adding the zero point's view. */
    PVI_TO_SIGNED_OR_MISSING,      /* As PVI_TO_SIGNED, but NaN gives the missing value. */
    PVI_TO_U32,
    PVI_TO_SIGN_BIT,
    PVI_TO_LEVEL, /* A binary search. `operand` is its first stride, or PVI_EVEN_LEVELS. */
    PVI_F64_TO_F32,
    PVI_F64_TO_F32_ODD,

    /* From f32 to the codes of narrower floats. */
    PVI_TO_F16,
    PVI_TO_BF16,
    PVI_TO_E4M3FN, /* This and the next saturate. */
    PVI_TO_E5M2,
    PVI_TO_E2M1, /* From here on, `operand` is 1 if no item can be NaN. */
    PVI_TO_SMALL_FLOAT,
    PVI_TO_SMALL_FNUZ,

    PVI_OPCODE_COUNT
};

enum {
    PVI_MAX_INSTRUCTIONS = 20,
    PVI_MAX_NUMBERS = 5,
    PVI_EVEN_LEVELS = PVI_MAX_LEVELS, /* The levels are even, and their codes are their ranks. */
    PVI_TABLES_BYTES = 9 * PVI_MAX_LEVELS + 16 /* The interpreter's tables, in shared memory. */
};

typedef struct pvi_instruction {
    uint32_t opcode;
    uint32_t operand;
} pvi_instruction;

typedef struct pvi_bytecode {
    uint32_t length;
    uint32_t counts;       /* Some instruction counts clipped items. */
    uint32_t needs_tables; /* A thread block must call fill_tables() first. */
    uint32_t number_count;
    pvi_instruction instruction[PVI_MAX_INSTRUCTIONS];
    union {
        double f64_number[PVI_MAX_NUMBERS];
        pvi_integer_offset sum;
    };
    const uint8_t *table; /* The first entry of the caller's table, or NULL. */
    float masked_zero;    /* 2^23 plus a whole zero point, for PVI_FROM_MASKED. */
    float reciprocal;     /* Of the number in PVI_DIVIDE_NUMBER. */

    int32_t integer_low;
    uint32_t integer_high;
    float clip_low; /* A value outside these two counts as clipped. */
    float clip_high;

    /* This and the next five describe a destination that is a float of fewer than 32 bits. A larger
     * magnitude than `cap` encodes as `cap` does. */
    union {
        float cap;
        float level_gain; /* With even levels, whose codes are no floats: see codec/levels.h. */
    };
    float min_normal;    /* The smallest normal value. */
    float rounding_lift; /* 2^(23 - mantissa bits) */
    /* rounding_lift, raised by the even number of last places that cancels, in the code's low bits,
     * the difference between the two types' exponent biases. */
    float code_lift;
    uint32_t dropped_bits; /* 23 - mantissa bits */
    uint32_t nan_code;

    bool in_f64;
    bool ignores_tiny; /* Dividends below 2^-60 do not arise, or all give a zero result. */
    bool rows_can_run; /* No instruction is one that only the tile kernel has. */
    /* This starts from the table's entries, if there is a table. Its first_index is folded into its
     * key. */
    pvi_conversion conv;
} pvi_bytecode;

/* Says why a plan can have no bytecode, or returns NULL. */
const char *pvi_bytecode_obstacle(const pvi_plan *plan);

/* Whether the plan's bytecode has items of 64 bits. */
bool pvi_plan_needs_f64_items(const pvi_plan *plan);

/* Starts empty bytecode. A kernel's own instructions may go before and after the program's. */
void pvi_bytecode_begin(pvi_bytecode *bytecode, const pvi_plan *plan);
void pvi_bytecode_add(pvi_bytecode *bytecode, uint32_t opcode, uint32_t operand);

/* Appends the instructions for the steps of the plan's program. */
void pvi_bytecode_add_program(pvi_bytecode *bytecode, const pvi_plan *plan);

/* A kernel that packs f16 or bf16 encodes two with one instruction. If the bytecode ends by
 * encoding either, this removes that instruction and returns the type's pv_kind; otherwise it
 * returns 0. */
uint32_t pvi_bytecode_take_half_encoding(pvi_bytecode *bytecode);

#endif
