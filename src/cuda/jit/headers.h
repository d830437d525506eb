/* The text of job.cuh and of every header that it may include, so that compiling a kernel reads no
 * file. The build writes these with embed.cmake. */
#ifndef PVI_CUDA_JIT_HEADERS_H
#define PVI_CUDA_JIT_HEADERS_H

extern const char *const pvi_header_names[];
extern const char *const pvi_header_texts[];
extern const int pvi_header_count;

#endif
