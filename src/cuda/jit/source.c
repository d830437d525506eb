/* Says which launches can be compiled, and from which header and instance of a kernel. */
#include "cuda/jit/source.h"

#include "base/integers.h"
#include "cuda/convert/any_rows/args.h"
#include "cuda/convert/permute/args.h"
#include "cuda/convert/records/args.h"
#include "cuda/convert/rows/args.h"
#include "cuda/convert/tile/args.h"
#include "cuda/jit/jit.h"
#include "cuda/reduce/args.h"

#include <stdio.h>

typedef struct kernel_source {
    const char *header; /* NULL for a kernel that constants would not speed up. */
    const char *name;
    int widths;           /* How many of the two widths it takes as template arguments. */
    size_t bytecode_byte; /* Where its arguments have bytecode, or 0 if they have none. */
} kernel_source;

/* embed.cmake finds the headers here. */
static const kernel_source sources[PVI_KERNEL_FAMILIES] = {
    [PVI_KERNEL_ROWS] = {"cuda/convert/rows/kernel.cuh", "RowsKernel", 2,
                         offsetof(pvi_rows_args, bytecode)},
    [PVI_KERNEL_LOOKUP] = {"cuda/convert/rows/lookup.cuh", "LookupKernel", 2, 0},
    [PVI_KERNEL_ANY_ROWS] = {"cuda/convert/any_rows/kernel.cuh", "AnyRowsKernel", 1,
                             offsetof(pvi_any_rows_args, bytecode)},
    [PVI_KERNEL_PERMUTE] = {"cuda/convert/permute/kernel.cuh",
                            "PermuteKernel<pvi::PermuteCompiled>", 0,
                            offsetof(pvi_permute_args, bytecode)},
    [PVI_KERNEL_TILE_F32] = {"cuda/convert/tile/kernel.cuh", "TileKernelF32", 0,
                             offsetof(pvi_tile_args, bytecode)},
    [PVI_KERNEL_TILE_F64] = {"cuda/convert/tile/kernel.cuh", "TileKernelF64", 0,
                             offsetof(pvi_tile_args, bytecode)},
    [PVI_KERNEL_DECODE_PLAIN] = {"cuda/convert/records/decode_plain.cuh", "DecodePlainKernel", 1,
                                 offsetof(pvi_plain_record_args, bytecode)},
    [PVI_KERNEL_ENCODE_PLAIN] = {"cuda/convert/records/encode_plain.cuh", "EncodePlainKernel", 1,
                                 offsetof(pvi_plain_record_args, bytecode)},
    [PVI_KERNEL_DECODE_SCALED] = {"cuda/convert/records/decode_scaled.cuh", "DecodeScaledKernel", 1,
                                  0},
    [PVI_KERNEL_ENCODE_SCALED] = {"cuda/convert/records/encode_scaled.cuh", "EncodeScaledKernel", 1,
                                  0},
    [PVI_KERNEL_FUSED_SHORT] = {"cuda/reduce/fused.cuh", "ShortSpansKernel", 2,
                                offsetof(pvi_fused_args, bytecode)},
    [PVI_KERNEL_FUSED_LONG] = {"cuda/reduce/fused.cuh", "LongSpansKernel", 2,
                               offsetof(pvi_fused_args, bytecode)},
};

static const pvi_bytecode *bytecode_of(pvi_kernel kernel, const void *args) {
    static const pvi_bytecode none;
    const size_t byte = sources[kernel.family].bytecode_byte;
    return byte == 0 ? &none : (const void *)((const uint8_t *)args + byte);
}

bool pvi_jit_takes(pvi_kernel kernel, const void *args) {
    const pvi_bytecode *bytecode = bytecode_of(kernel, args);
    for (uint32_t at = 0; at < bytecode->length; at++) {
        if (bytecode->instruction[at].opcode == PVI_SCALAR_FUNCTION) {
            return false;
        }
    }
    /* A lookup that narrows is faster as it is built in. */
    return sources[kernel.family].header != NULL &&
           !(kernel.family == PVI_KERNEL_LOOKUP && kernel.to_bits < kernel.from_bits);
}

/* Appends numbers with commas between them. The macros have room for the most that there can be. */
static void append_list(char *text, size_t size, const uint32_t *numbers, size_t count) {
    size_t used = strlen(text);
    for (size_t i = 0; i < count; i++) {
        used += (size_t)snprintf(text + used, size - used, i == 0 ? "%u" : ",%u", numbers[i]);
    }
}

static void write_kernel(pvi_job_macros *macros, const pvi_job_key *key) {
    const pvi_kernel kernel = key->kernel;
    int32_t given[] = {kernel.from_bits, kernel.to_bits};
    size_t count = (size_t)pvi_min(sources[kernel.family].widths, 2);
    if (kernel.family == PVI_KERNEL_TILE_F32 || kernel.family == PVI_KERNEL_TILE_F64) {
        const pvi_tile_args *args = (const void *)key->words;
        given[0] = (int32_t)args->read.mode;
        given[1] = (int32_t)args->write.mode;
        count = 2;
    }
    char *text = macros->kernel;
    const char *end = text + sizeof macros->kernel;
    text +=
        snprintf(text, (size_t)(end - text), "-DPVI_JOB_KERNEL=%s", sources[kernel.family].name);
    for (size_t i = 0; i < count; i++) {
        text += snprintf(text, (size_t)(end - text), "%c%d%s", i == 0 ? '<' : ',', given[i],
                         i + 1 == count ? ">" : "");
    }
}

void pvi_write_job_macros(pvi_job_macros *macros, const pvi_job_key *key) {
    *macros = (pvi_job_macros){.opcodes = "-DPVI_JOB_OPCODES=", .words = "-DPVI_JOB_WORDS="};
    (void)snprintf(macros->header, sizeof macros->header, "-DPVI_JOB_HEADER=<%s>",
                   sources[key->kernel.family].header);
    write_kernel(macros, key);
    const pvi_bytecode *bytecode = bytecode_of(key->kernel, key->words);
    uint32_t opcodes[PVI_MAX_INSTRUCTIONS];
    for (uint32_t at = 0; at < bytecode->length; at++) {
        opcodes[at] = bytecode->instruction[at].opcode;
    }
    append_list(macros->opcodes, sizeof macros->opcodes, opcodes, bytecode->length);
    append_list(macros->words, sizeof macros->words, key->words, key->args_bytes / 4);
}
