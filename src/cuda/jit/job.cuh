/* The source that NVRTC compiles: the entry point of a kernel for one job. source.c defines
 * - PVI_JOB_HEADER and PVI_JOB_KERNEL, which name a kernel of the library's own;
 * - PVI_JOB_WORDS, that kernel's arguments (see cuda/device/live.h);
 * - PVI_JOB_OPCODES, those of its bytecode.
 *
 * The kernel is given the constants in place of its arguments, and the compiler folds them in. */
#include PVI_JOB_HEADER

using JobKernel = pvi::PVI_JOB_KERNEL;

#ifdef __CUDACC__

/* from_launch() reads the parameter, by the name that this function gives it. */
extern "C" __global__ void __launch_bounds__(PVI_BLOCK_THREADS, pvi::resident_blocks_of<JobKernel>)
    pitchview_job(const __grid_constant__ JobKernel::Args) {
    extern __shared__ __align__(128) pvi::Chunk shared_chunks[];
    JobKernel::run(pvi::job_args<JobKernel::Args>(), blockIdx.x,
                   reinterpret_cast<uint8_t *>(shared_chunks));
}

#else

extern "C" const pvi_host_kernel pitchview_job = {
    [](const void * /*constants*/, const void *args, uint32_t block, uint8_t *shared) {
        pvi::run_on_host<JobKernel>(&pvi::job_args<JobKernel::Args>(), args, block, shared);
    },
    sizeof(JobKernel::Args), nullptr};

#endif
