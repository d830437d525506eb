/* Reads and writes on a file descriptor that go on until all the bytes have moved. This needs the C
 * library alone, so the command compiles its own copy. Each call returns 0 or an errno value. */
#ifndef PVI_IO_DESCRIPTOR_H
#define PVI_IO_DESCRIPTOR_H

#include <stdint.h>

/* An offset that stands for the descriptor's own position, as a pipe needs. */
#define PVI_IN_SEQUENCE ((int64_t)-1)

/* `*got_bytes` is less than `size_bytes` only at the end of the file. */
int pvi_read_fully(int fd, void *bytes, int64_t size_bytes, int64_t offset, int64_t *got_bytes);

int pvi_write_fully(int fd, const void *bytes, int64_t size_bytes, int64_t offset);

#endif
