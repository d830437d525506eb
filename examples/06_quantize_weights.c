/* Quantizes a weight matrix to int4, fp8 and MXFP4 and back, and prints the size and the error.
 *
 *     06_quantize_weights [MATRIX.npy]
 *
 * With no file it makes Gaussian weights, for which it knows what error to expect. */
#include "check.h"

#include <math.h>

typedef struct scheme {
    const char *name;
    pv_dtype code_type;
    pv_dtype scale_type;
    int64_t block; /* weights of a row that share a scale; 0 for all of them */
    pv_method method;
    double gaussian_error; /* what the same scheme gives in NumPy, on Gaussian weights */
} scheme;

static const scheme schemes[] = {
    {"int4, f16 scale and zero point per 128", PV_U4, PV_F16, 128, PV_METHOD_MINMAX, 0.100},
    {"fp8 e4m3fn, f32 scale per row", PV_E4M3FN, PV_F32, 0, PV_METHOD_ABSMAX, 0.026},
    {"MXFP4, e8m0 scale per 32", PV_E2M1, PV_E8M0, 32, PV_METHOD_MX, 0.115},
};

static pv_buffer new_matrix(pv_dtype dtype, int64_t rows, int64_t columns) {
    pv_buffer buffer;
    check(pv_alloc(&buffer, dtype, PV_HOST, 0, 2, (int64_t[]){rows, columns}, 0));
    return buffer;
}

static pv_buffer load_weights(const char *path) {
    pv_buffer stored;
    check(pv_npy_load(&stored, path, PV_HOST, 0));
    if (stored.view.rank != 2 || pv_view_count(&stored.view) == 0) {
        char text[PV_DESCRIPTION_SIZE];
        fprintf(stderr, "%s holds %s; it must be a matrix that is not empty\n", path,
                pv_view_describe(&stored.view, text, sizeof text));
        exit(EXIT_FAILURE);
    }
    const pv_buffer weights = new_matrix(PV_F32, stored.view.extent[0], stored.view.extent[1]);
    check(pv_convert(&weights.view, &stored.view, NULL, NULL));
    check(pv_free(&stored));
    return weights;
}

static pv_buffer make_weights(void) {
    const pv_buffer weights = new_matrix(PV_F32, 256, 1024);
    float *weight = weights.view.data;
    for (int64_t i = 0; i < pv_view_count(&weights.view); i++) {
        const double radius = sqrt(-2 * log(1 - drand48()));
        weight[i] = (float)(0.02 * radius * cos(2 * M_PI * drand48()));
    }
    return weights;
}

/* Writes into `restored` what the weights become, and returns the bytes that they took. */
static int64_t round_trip(const pv_view *restored, const pv_view *weights, const scheme *how) {
    // [quantize_auto]
    const int64_t rows = weights->extent[0], columns = weights->extent[1];
    const int64_t block = how->block ? how->block : columns;
    const int64_t blocks = (columns + block - 1) / block;
    pv_buffer codes = new_matrix(how->code_type, rows, columns);
    pv_buffer scales = new_matrix(how->scale_type, rows, blocks);
    pv_buffer zero_points = {0};

    pv_options opt = {.scale = PV_BLOCKS(&scales.view, 1, block)};
    if (how->method == PV_METHOD_MINMAX) {
        zero_points = new_matrix(how->code_type, rows, blocks);
        opt.zero_point = (pv_param)PV_BLOCKS(&zero_points.view, 1, block);
    }
    check(pv_quantize_auto(&codes.view, weights, how->method, &opt, NULL));
    check(pv_promote(restored, &codes.view, &opt, NULL));
    // [quantize_auto]

    const int64_t size_bytes = codes.size_bytes + scales.size_bytes + zero_points.size_bytes;
    check(pv_free(&codes));
    check(pv_free(&scales));
    check(pv_free(&zero_points));
    return size_bytes;
}

/* The root mean square of the error, over that of the weights. */
static double relative_error(const float *restored, const float *weights, int64_t count) {
    double error = 0, signal = 0;
    for (int64_t i = 0; i < count; i++) {
        error += pow((double)restored[i] - weights[i], 2);
        signal += pow(weights[i], 2);
    }
    return signal == 0 ? 0 : sqrt(error / signal);
}

int main(int argc, char **argv) {
    if (argc > 2) {
        fprintf(stderr, "usage: %s [MATRIX.npy]\n", argv[0]);
        return 2;
    }
    pv_buffer weights = argc == 2 ? load_weights(argv[1]) : make_weights();
    pv_buffer restored = new_matrix(PV_F32, weights.view.extent[0], weights.view.extent[1]);
    const int64_t count = pv_view_count(&weights.view);
    printf("%lld x %lld weights, %lld bytes as f32\n", (long long)weights.view.extent[0],
           (long long)weights.view.extent[1], (long long)weights.size_bytes);
    printf("%-40s %10s %12s %10s\n", "format", "bytes", "bits/weight", "RMS error");

    int status = EXIT_SUCCESS;
    for (const scheme *how = schemes; how < schemes + sizeof schemes / sizeof *schemes; how++) {
        const int64_t size_bytes = round_trip(&restored.view, &weights.view, how);
        const double error = relative_error(restored.view.data, weights.view.data, count);
        printf("%-40s %10lld %12.2f %9.2f%%\n", how->name, (long long)size_bytes,
               8.0 * (double)size_bytes / (double)count, 100 * error);
        if (argc == 1 && !(fabs(error / how->gaussian_error - 1) < 0.05)) {
            fprintf(stderr, "the error should be near %.1f%%\n", 100 * how->gaussian_error);
            status = EXIT_FAILURE;
        }
    }
    check(pv_free(&weights));
    check(pv_free(&restored));
    return status;
}
