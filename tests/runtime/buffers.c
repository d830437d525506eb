/* Allocating, pinning, finding and freeing memory that a GPU can reach. */
#include "runtime/aids.h"
#include "runtime/groups.h"

#include <string.h>

static pv_space space_of(const void *pointer) {
    pv_view view = {.data = (void *)pointer, .space = -1};
    assert_ok(pv_view_locate(&view));
    return view.space;
}

static void assert_zeroed(const pv_buffer *buffer) {
    static const pv_buffer zeroed;
    assert_memory_equal(buffer, &zeroed, sizeof zeroed);
}

static void each_space_gives_aligned_rows_and_is_found(void **state) {
    (void)state;
    const int64_t extent[] = {2, 3, 5};
    for (pv_space space = PV_HOST; space <= PV_MANAGED; space++) {
        pv_buffer buffer;
        uint8_t last_row[3];
        assert_ok(pv_alloc(&buffer, PV_I4, space, 0, 3, extent, 4096));
        assert_int_equal((uintptr_t)buffer.view.data % 4096, 0);
        assert_int_equal(buffer.view.pitch[0], 3 * 4096);
        assert_int_equal(buffer.size_bytes, 6 * 4096);
        assert_int_equal(buffer.view.space, space);
        assert_int_equal(space_of((uint8_t *)buffer.memory + buffer.size_bytes - 1), space);
        assert_ok(pv_fill(&buffer.view, -2, NULL));
        assert_ok(pv_stream_sync(NULL));
        copy_bytes(last_row, (uint8_t *)buffer.memory + 5 * buffer.view.pitch[1], 3);
        assert_hex(last_row, "EE EE");
        assert_int_equal(last_row[2] & 0xF, 0xE);

        /* The release must not depend on the view. */
        buffer.view = (pv_view){0};
        assert_ok(pv_free(&buffer));
        assert_zeroed(&buffer);
    }
}

static void empty_arrays_go_anywhere(void **state) {
    (void)state;
    const int64_t extent[] = {0, 5};
    for (int pair = 0; pair < 16; pair++) {
        pv_buffer dst, src;
        assert_ok(pv_alloc(&dst, PV_F32, pair / 4, 0, 2, extent, 256));
        assert_ok(pv_alloc(&src, PV_F32, pair % 4, 0, 2, extent, 0));
        assert_null(dst.view.data);
        assert_int_equal(dst.size_bytes, 0);
        assert_ok(pv_copy(&dst.view, &src.view, NULL));
        src.view.dtype = PV_I16;
        assert_ok(pv_convert(&dst.view, &src.view, NULL, NULL));
        assert_ok(pv_free(&dst));
        assert_ok(pv_free_async(&src, NULL));
    }
}

static void what_cannot_be_had_is_refused(void **state) {
    (void)state;
    const int64_t huge = (int64_t)1 << 44;
    const int64_t one = 1;
    pv_buffer buffer;
    memset(&buffer, 0xFF, sizeof buffer);
    assert_refused(pv_alloc(&buffer, PV_U8, PV_DEVICE, 0, 1, &huge, 0), PV_ERR_MEMORY,
                   "17592186044416 bytes");
    assert_zeroed(&buffer);
    assert_cuda(cudaGetLastError());
    assert_refused(pv_alloc(&buffer, PV_U8, PV_MANAGED, 99, 1, &one, 0), PV_ERR_NO_DEVICE,
                   "device is 99");
    buffer = new_row(PV_U8, PV_DEVICE, 1, NULL);
    assert_ok(pv_fill(&buffer.view, 7, NULL));
    assert_hex(bytes_of(&buffer), "07");
    assert_ok(pv_free(&buffer));
}

static void a_pinned_view_is_used_in_place(void **state) {
    (void)state;
    pvt_buffer *host = pvt_buffer_of(PV_HOST, (const uint8_t[]){1, 2, 0xAA, 3, 4}, 5);
    const pv_view flipped =
        pvt_view(host, PV_U8, 2, (const int64_t[]){2, 2}, (const int64_t[]){-24, 8}, 24);
    pv_buffer pinned, again, device;
    assert_ok(pv_pin(&pinned, &flipped));
    assert_ptr_equal(pinned.view.data, flipped.data);
    assert_ptr_equal(pinned.memory, host->data);
    assert_int_equal(pinned.size_bytes, 5);
    assert_int_equal(pinned.view.space, PV_PINNED);
    assert_int_equal(space_of(flipped.data), PV_PINNED);
    assert_refused(pv_pin(&again, &flipped), PV_ERR_CUDA, "AlreadyRegistered");
    assert_refused(pv_pin(&again, &pinned.view), PV_ERR_ARGUMENT, "pinned memory");
    assert_zeroed(&again);

    assert_ok(pv_alloc(&device, PV_U8, PV_DEVICE, 0, 2, flipped.extent, 0));
    assert_ok(pv_copy(&device.view, &pinned.view, NULL));
    assert_hex(bytes_of(&device), "03 04 01 02");

    /* Unpinning waits for the work in any stream. */
    static stall hold;
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    stall_stream(&hold, stream, 20);
    assert_ok(pv_fill(&device.view, 9, stream));
    assert_ok(pv_copy(&pinned.view, &device.view, stream));
    assert_ok(pv_free(&pinned));
    assert_hex(host->data, "09 09 AA 09 09");
    assert_int_equal(space_of(flipped.data), PV_HOST);
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&device));
}

static void memory_comes_and_goes_in_stream_order(void **state) {
    (void)state;
    static stall hold;
    const int64_t count = 4;
    pv_buffer result = new_row(PV_I16, PV_PINNED, count, NULL);
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    /* The first round loads the kernels, for which CUDA may wait. */
    for (int round = 0; round < 2; round++) {
        pv_buffer scratch;
        stall_stream(&hold, stream, round * LONG_STALL_MS);
        assert_ok(pv_alloc_async(&scratch, PV_F32, 0, 1, &count, 1024, stream));
        assert_int_equal((uintptr_t)scratch.view.data % 1024, 0);
        assert_ok(pv_fill(&scratch.view, 5 + round, stream));
        assert_ok(pv_convert(&result.view, &scratch.view, NULL, stream));
        assert_ok(pv_free_async(&scratch, stream));
        assert_zeroed(&scratch);
        if (round == 1) {
            release_stall(&hold);
        }
        assert_ok(pv_stream_sync(stream));
        assert_int_equal(((const int16_t *)result.memory)[3], 5 + round);
    }
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&result));
}

static void freeing_waits_for_work_on_the_memory(void **state) {
    (void)state;
    static stall hold;
    const int64_t count = 1;
    pv_buffer result = new_row(PV_U8, PV_PINNED, count, "\0");
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    for (int way = 0; way < 3; way++) {
        pv_buffer buffer;
        assert_ok(way == 0 ? pv_alloc_async(&buffer, PV_U8, 0, 1, &count, 0, stream)
                           : pv_alloc(&buffer, PV_U8, PV_DEVICE, 0, 1, &count, 0));
        stall_stream(&hold, stream, 20);
        assert_ok(pv_fill(&buffer.view, 1 + way, stream));
        assert_ok(pv_copy(&result.view, &buffer.view, stream));
        assert_ok(way == 2 ? pv_free_async(&buffer, stream) : pv_free(&buffer));
        assert_int_equal(*(const uint8_t *)result.memory, 1 + way);
    }
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&result));
}

static void freeing_waits_for_a_copy_to_another_gpu(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    static stall hold;
    pv_buffer result = new_row(PV_U8, PV_DEVICE, 2, "\0\0");
    pv_buffer source;
    pv_stream stream;
    assert_ok(pv_alloc(&source, PV_U8, PV_DEVICE, 1, 1, result.view.extent, 0));
    assert_ok(pv_fill(&source.view, 7, NULL));
    assert_ok(pv_stream_sync(NULL));
    assert_ok(pv_stream_create(&stream, 0));
    stall_stream(&hold, stream, 20);
    assert_ok(pv_copy(&result.view, &source.view, stream));
    assert_ok(pv_free(&source));
    assert_true(hold.over);
    assert_hex(bytes_of(&result), "07 07");
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&result));
}

static void memory_is_on_the_named_gpu_whatever_the_stream(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    pv_buffer buffer;
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    assert_ok(pv_alloc_async(&buffer, PV_U8, 1, 0, NULL, 0, stream));
    assert_ok(pv_stream_sync(stream));
    assert_ok(pv_view_locate(&buffer.view));
    assert_int_equal(buffer.view.device, 1);
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&buffer));
}

static void a_gpu_is_described(void **state) {
    (void)state;
    pv_device_info info;
    struct cudaDeviceProp properties;
    assert_ok(pv_device_describe(&info, 0));
    assert_cuda(cudaGetDeviceProperties(&properties, 0));
    assert_string_equal(info.name, properties.name);
    assert_int_equal(info.memory_bytes, properties.totalGlobalMem);
    assert_int_equal(10 * info.compute_major + info.compute_minor,
                     10 * properties.major + properties.minor);
    assert_refused(pv_device_describe(&info, pv_device_count()), PV_ERR_NO_DEVICE, "0 to");
    assert_refused(pv_device_describe(&info, -1), PV_ERR_ARGUMENT, "device is -1");
}

int test_buffers(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_described),
        cmocka_unit_test(each_space_gives_aligned_rows_and_is_found),
        cmocka_unit_test(empty_arrays_go_anywhere),
        cmocka_unit_test(what_cannot_be_had_is_refused),
        cmocka_unit_test(a_pinned_view_is_used_in_place),
        cmocka_unit_test(memory_comes_and_goes_in_stream_order),
        cmocka_unit_test(freeing_waits_for_work_on_the_memory),
        cmocka_unit_test(freeing_waits_for_a_copy_to_another_gpu),
        cmocka_unit_test(memory_is_on_the_named_gpu_whatever_the_stream),
    };
    return pvt_run_group("buffers", tests, PVT_COUNT(tests));
}
