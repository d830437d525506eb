/* A kernel that is compiled for its job (see cuda/jit/) holds its arguments as constants. Some stay
 * live, which means that it reads them from the launch: addresses, the values of parameters, and
 * what follows from the outermost extent. Those can then change with no new compilation.
 *
 * Among the constants, each word of a live argument holds a mark. A kernel reads any argument that
 * may be live through live(), in constants.cuh. A true constant that happens to equal the mark does
 * no harm, since the launch holds the same value. */
#ifndef PVI_CUDA_DEVICE_LIVE_H
#define PVI_CUDA_DEVICE_LIVE_H

enum {
    PVI_LIVE_BYTE = 0x6b,
    PVI_LIVE_WORD = 0x6b6b6b6b
};

#endif
