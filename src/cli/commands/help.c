/* pitchview --help. The man page, docs/pitchview.1, says more. */
#include "cli/commands/commands.h"

#include <stdio.h>

static const char *const sections[] = {
    "Usage: pitchview convert|unpack|pack|promote|quantize IN OUT [options]\n"
    "       pitchview show IN [options]\n"
    "       pitchview formats | info | --version | --help\n"
    "\n"
    "  convert   round each value once to another type\n"
    "  unpack    integers to wider ones\n"
    "  pack      integers to narrower ones\n"
    "  promote   (x - zero point) * scale + offset\n"
    "  quantize  the inverse of promote, rounded and clamped\n"
    "  show      print an array's layout, statistics and corners; draw a slice\n"
    "  formats   list the formats that have names\n"
    "  info      print the version, instruction set and GPUs\n"
    "\n"
    "A name ending in .npy is a NumPy file, - is a pipe, and anything else is raw.\n"
    "FILE.safetensors:NAME and FILE.gguf:NAME read a tensor, and show FILE lists them.\n"
    "An output named .safetensors has one tensor.\n",

    "Types, in any letter case or as NumPy, SigMF or FFmpeg name them:\n"
    "  u1..u32 u64 i1..i32 i64 f16 bf16 f32 f64\n"
    "  e4m3fn e5m2 e4m3fnuz e5m2fnuz e2m3 e3m2 e2m1 e8m0\n"
    "  the prefix c for complex (ci4), the suffix be for high bits first (u12be)\n"
    "  or a format: raw10 v210 rgb565 vdif2 sc12 ulaw q4_k and others\n"
    "  or a record of your own, as its bytes and each value's bits: record:2:u0-4,i5-15\n",

    "A raw input:\n"
    "  --type T             the element type or format\n"
    "  --shape A,B,...      the extents, slowest first; a first of -1 fits the file\n"
    "  --pitch P,Q,...      bytes between neighbours, or bits as in 20bit; outermost\n"
    "                       first, and those left out are dense\n"
    "  --start N            where element 0 is, in bytes or bits\n",

    "Choosing elements, and reading codes:\n"
    "  --crop 0:4,:,::2     a range of each axis, as in NumPy\n"
    "  --take LIST          the indices to read along one axis; a negative one pads\n"
    "  --take-axis N        that axis; the default is 0\n"
    "  --table LIST         for convert and promote, the value of each integer code\n"
    "                       a LIST is numbers, as in 2,1,0, or a file, also of text\n"
    "  --take-type T, --take-start N, --table-type T, --table-start N\n"
    "                       the layout of a raw one\n"
    "  --missing N          the integer that stands for no data, and for NaN\n",

    "The output:\n"
    "  --to T               the element type or format; pack and quantize need it\n"
    "  --to-pitch P,...     pitches, padded with zero bits\n"
    "  --to-start N         where element 0 goes, after zero bits\n"
    "  --to-shape A,B,...   longer extents, padded at the end; -1 keeps one\n"
    "  --pad V              the value of that padding; the default is 0\n"
    "  --axes 2,0,1         the input's axes, in the order to write them\n"
    "  --round MODE         even (the default), away, zero, down, up or stochastic\n"
    "  --seed N, --first-index N\n"
    "                       key stochastic rounding\n"
    "  --clipped            report how many values were NaN or out of range\n"
    "  --symmetric          clamp a signed integer to -max..max\n"
    "  --no-saturate        let an 8-bit float overflow to Inf or NaN\n"
    "  --conjugate          negate imaginary parts\n"
    "  --align-msb          unpack and pack keep the high bits in place\n",

    "For promote and quantize:\n"
    "  --scale V, --zero-point V, --offset V\n"
    "                       a number, or a file with the input's axes\n"
    "  --global-scale V     a number, or a file of one, that multiplies the scale\n"
    "  --block B,...        the elements that share an entry, on each axis, or all\n"
    "  --scale-type T, --scale-pitch P,..., --scale-start N\n"
    "                       the layout of a raw file; the others have them too\n"
    "  --levels L,...       the value of each code, as a list or a .npy file\n"
    "  --gain               quantize multiplies by the scale, and promote divides\n"
    "  --f64                do the arithmetic in f64\n"
    "  --compute METHOD     find the scales: absmax, minmax, range, mx or pow2\n"
    "  --scale-out FILE, --zero-point-out FILE, --offset-out FILE,\n"
    "  --global-scale-out FILE\n"
    "                       where --compute writes them\n",

    "For show:\n"
    "  --slice 0,:,:        an index or a colon for each axis\n"
    "  --png FILE           draw the slice\n",

    "Running:\n"
    "  --device D           cpu (the default), cuda or cuda:N\n"
    "  --specialize         on a GPU, compile a kernel for the job first\n"
    "  --threads N          CPU threads; 0, the default, picks by size\n"
    "  --memory SIZE        the most to use; the default is 256M\n",

    "Examples:\n"
    "  Check a guess at a frame's layout, then unpack it:\n"
    "    pitchview show frame.raw --type raw10 --shape 1080x1920 --png frame.png\n"
    "    pitchview unpack frame.raw frame.npy --type raw10 --shape 1080x1920\n"
    "  Decode 2-bit samples that have a 32-byte header on each frame:\n"
    "    pitchview promote scan.vdif scan.npy --type vdif2 --shape -1,20000 \\\n"
    "        --pitch 5032 --start 32\n"
    "  Quantize a matrix to the blocks of ggml's Q8_0:\n"
    "    pitchview quantize w.npy w.q8 --to q8_0\n"
    "  Quantize a matrix to MXFP4, with a scale for each 32 of a row:\n"
    "    pitchview quantize w.npy w.fp4 --to e2m1 --compute mx --block 1,32 \\\n"
    "        --scale-out scales.npy\n"
    "  Turn BGR pixels into RGBA:\n"
    "    pitchview convert bgr.npy rgba.npy --crop ...,::-1 \\\n"
    "        --to-shape -1,-1,4 --pad 255\n"
    "  Turn a radio's bytes into complex floats, in a pipe:\n"
    "    cat radio.iq | pitchview promote - - --type cu8 --zero-point 127.5 > iq.cf32\n",

    "Exit status: 0, 1 for a failure, 2 for a wrong call. See also: man pitchview\n",
};

void print_help(void) {
    for (size_t i = 0; i < sizeof sections / sizeof sections[0]; i++) {
        printf("%s%s", i ? "\n" : "", sections[i]);
    }
}
