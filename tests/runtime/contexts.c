/* A program that makes CUDA contexts of its own, as video decoders and PyCUDA do. */
#include "memory/staging_pool.h"
#include "runtime/groups.h"
#include "runtime/transfer.h"

#include <cuda.h>
#include <pthread.h>

#ifndef PVT_EMULATED
#include <dlfcn.h>
#endif

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};

static CUresult (*create_context)(CUcontext *context, unsigned flags, int device);
static CUresult (*destroy_context)(CUcontext context);

/* The tests must load where there is no driver, so they do not link to it. */
static void find_driver(void) {
#ifdef PVT_EMULATED
    create_context = cuCtxCreate_v2;
    destroy_context = cuCtxDestroy_v2;
#else
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    *(void **)&create_context = dlsym(driver, "cuCtxCreate_v2");
    *(void **)&destroy_context = dlsym(driver, "cuCtxDestroy_v2");
#endif
}

static CUcontext new_context(void) {
    CUcontext context = NULL;
    assert_int_equal(create_context(&context, 0, 0), CUDA_SUCCESS);
    return context;
}

static void end_context(CUcontext context) {
    assert_int_equal(destroy_context(context), CUDA_SUCCESS);
    assert_cuda(cudaSetDevice(0));
}

/* Between them these use staging, scratch memory, a batch's table and a compiled kernel. */
static void work_in(CUcontext context) {
    assert_ok(pvi_cuda_set_context(context));
    assert_transfer(recipe_named("frames"), device, host);
    assert_transfer(recipe_named("frames"), host, device);
    assert_transfer(recipe_named("frames"), device, pinned);
    assert_transfer(recipe_named("transposed onto itself"), device, device);
    recipe compiled = *recipe_named("frames");
    compiled.traits |= SPECIALIZES;
#ifndef PVT_EMULATED
    assert_transfer(&compiled, device, device);
#endif

    transfer tests[2];
    job_structs structs[2];
    pv_job jobs[2];
    for (int i = 0; i < 2; i++) {
        transfer_begin(&tests[i], &compiled, device, device);
        jobs[i] = transfer_job(&tests[i], &structs[i]);
    }
    assert_ok(pv_run_many(jobs, 2, NULL));
    for (int i = 0; i < 2; i++) {
        assert_null(transfer_wrong_part(&tests[i]));
        transfer_end(&tests[i]);
    }
    assert_ptr_equal(pvi_cuda_get_context(), context);
}

static CUcontext primary_context(void) {
    assert_cuda(cudaSetDevice(0));
    return pvi_cuda_get_context();
}

/* This is the first work of its process, so the library meets the program's context first. */
static void contexts_take_turns(void **state) {
    (void)state;
    CUcontext own = new_context();
    work_in(own);
    CUcontext primary = primary_context();
    work_in(primary);
    CUcontext second = new_context();
    work_in(second);
    work_in(own);
    end_context(own);
    work_in(primary);
    work_in(second);
    end_context(second);
}

static void staging_passes_from_a_context_that_has_ended_to_the_next(void **state) {
    (void)state;
    uint8_t *first_pages = NULL;
    for (int round = 0; round < 3; round++) {
        CUcontext own = new_context();
        assert_transfer(recipe_named("frames"), device, host);
        pvi_ring ring;
        assert_ok(pvi_ring_lease(&ring, 1));
        first_pages = first_pages ? first_pages : ring.slot[0]->host;
        assert_ptr_equal(ring.slot[0]->host, first_pages);
        assert_ok(pvi_ring_return(&ring, NULL, PV_OK));
        end_context(own);
    }
}

static void a_call_on_another_gpu_gives_the_context_back(void **state) {
    (void)state;
    if (pv_device_count() < 2) {
        skip();
    }
    pv_buffer there;
    CUcontext own = new_context();
    assert_ok(pv_alloc(&there, PV_U8, PV_DEVICE, 1, 0, NULL, 0));
    assert_ok(pv_fill(&there.view, 1, NULL));
    assert_ok(pv_free(&there));
    assert_ptr_equal(pvi_cuda_get_context(), own);
    end_context(own);
}

static void *upload_a_byte(void *buffer) {
    const uint8_t byte = 42;
    pv_view src;
    const pv_view *dst = &((pv_buffer *)buffer)->view;
    return pv_view_dense(&src, &byte, PV_U8, PV_HOST, 1, dst->extent) || pv_copy(dst, &src, NULL)
               ? NULL
               : buffer;
}

static void a_new_thread_has_no_context_yet(void **state) {
    (void)state;
    pv_buffer buffer = new_row(PV_U8, PV_DEVICE, 1, NULL);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, upload_a_byte, &buffer), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    assert_hex(bytes_of(&buffer), "2A");
    assert_ok(pv_free(&buffer));
}

int test_contexts(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contexts_take_turns),
        cmocka_unit_test(staging_passes_from_a_context_that_has_ended_to_the_next),
        cmocka_unit_test(a_call_on_another_gpu_gives_the_context_back),
        cmocka_unit_test(a_new_thread_has_no_context_yet),
    };
    find_driver();
    return pvt_run_group("contexts", tests, PVT_COUNT(tests));
}
