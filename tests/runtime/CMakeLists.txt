# These tests call CUDA themselves, so they are compiled once for each runtime.

set(sources aids.c batch.c batch_graphs.c batch_order.c batch_spaces.c buffers.c compiled.c contexts.c
            foreign_memory.c graphs.c lifetime.c main.c ramp.c recipes.c spaces.c streams.c threads.c
            transfer.c)

if(PITCHVIEW_HAVE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  pitchview_test_program(test_runtime "pitchview_static;CUDA::cudart_static" ${sources} large.c)
  target_compile_definitions(test_runtime PRIVATE PVT_RUNTIME_NAME="gpu")
  pitchview_test_entry(runtime.gpu gpu test_runtime --gpu)
else()
  pitchview_test_entry(runtime.gpu gpu sh -c "echo 'SKIPPED: this build has no CUDA' && exit 77")
endif()

pitchview_test_program(test_runtime_emulated pitchview_emulated ${sources}
                       batch_costs.c compiled_cache.c costs.c failing_host.c faults.c)
target_compile_definitions(test_runtime_emulated PRIVATE
                           PVT_EMULATED PVT_RUNTIME_NAME="emulated gpu"
                           PVT_NVRTC_STAND_IN="$<TARGET_FILE:nvrtc_stand_in>")
add_dependencies(test_runtime_emulated nvrtc_stand_in)
target_include_directories(test_runtime_emulated PRIVATE ../emulator/include)
target_link_options(test_runtime_emulated PRIVATE ${PITCHVIEW_FAILING_HOST})
pitchview_test_entry(runtime.emulated emulated test_runtime_emulated --gpu)
pitchview_test_entry(runtime.emulated.threads threads test_runtime_emulated --gpu "*thread*")
