/* Quantizes a large file of i16 rows to i4, with the rows shared among MPI ranks:
 *
 *     mpirun -n 4 05_mpi_rows IN OUT
 *
 * The rounding is stochastic, and yet the output does not depend on the number of ranks. */
#include "check.h"

#include <mpi.h>

enum {
    COLUMNS = 1000,
    IN_ROW_BYTES = COLUMNS * 2,
    OUT_ROW_BYTES = COLUMNS / 2,
    CHUNK_ROWS = 1024
};

static void check_mpi(int error, const char *what) {
    if (error != MPI_SUCCESS) {
        char message[MPI_MAX_ERROR_STRING];
        int length;
        MPI_Error_string(error, message, &length);
        fprintf(stderr, "%s: %s\n", what, message);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static void convert_rows(MPI_File out, MPI_File in, int64_t first_row, int rows) {
    static uint8_t wide[CHUNK_ROWS * IN_ROW_BYTES], narrow[CHUNK_ROWS * OUT_ROW_BYTES];
    check_mpi(MPI_File_read_at(in, first_row * IN_ROW_BYTES, wide, rows * IN_ROW_BYTES, MPI_BYTE,
                               MPI_STATUS_IGNORE),
              "reading");
    // [chunk]
    pv_view src, dst;
    check(pv_view_2d(&src, wide, PV_I16, PV_HOST, rows, COLUMNS, IN_ROW_BYTES));
    check(pv_view_2d(&dst, narrow, PV_I4, PV_HOST, rows, COLUMNS, OUT_ROW_BYTES));
    const pv_options opt = {
        .scale = PV_VALUE(4096),
        .rounding = PV_ROUND_STOCHASTIC,
        .seed = 1,
        .first_index = (uint64_t)first_row * COLUMNS, /* where this chunk lies in the whole */
        .threads = 1,                                 /* the ranks already fill the cores */
    };
    check(pv_quantize(&dst, &src, &opt, NULL));
    // [chunk]
    check_mpi(MPI_File_write_at(out, first_row * OUT_ROW_BYTES, narrow, rows * OUT_ROW_BYTES,
                                MPI_BYTE, MPI_STATUS_IGNORE),
              "writing");
}

static int64_t count_rows(MPI_File in, const char *name) {
    MPI_Offset bytes;
    check_mpi(MPI_File_get_size(in, &bytes), name);
    if (bytes % IN_ROW_BYTES != 0) {
        fprintf(stderr, "%s has %lld bytes, which is not a multiple of a row's %d\n", name,
                (long long)bytes, IN_ROW_BYTES);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return bytes / IN_ROW_BYTES;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s IN OUT\n", argv[0]);
        return 2;
    }
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    MPI_File in, out;
    check_mpi(MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_RDONLY, MPI_INFO_NULL, &in), argv[1]);
    const int64_t rows = count_rows(in, argv[1]);
    const int new_file = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
    check_mpi(MPI_File_open(MPI_COMM_WORLD, argv[2], new_file, MPI_INFO_NULL, &out), argv[2]);

    const int64_t start = rows * rank / ranks, stop = rows * (rank + 1) / ranks;
    for (int64_t row = start; row < stop; row += CHUNK_ROWS) {
        convert_rows(out, in, row, stop - row < CHUNK_ROWS ? (int)(stop - row) : CHUNK_ROWS);
    }
    printf("rank %d converted %lld rows from row %lld\n", rank, (long long)(stop - start),
           (long long)start);

    check_mpi(MPI_File_close(&out), argv[2]);
    check_mpi(MPI_File_close(&in), argv[1]);
    MPI_Finalize();
    return 0;
}
