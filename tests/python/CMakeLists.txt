# The library against NumPy, ml_dtypes, onnx, gguf, baseband and FFmpeg, and the recipes of docs/recipes.md.

if(NOT TARGET pitchview_python)
  pitchview_test_entry(oracles python sh -c "echo skipped: no Python package was built && exit 77")
  return()
endif()
find_package(Python3 COMPONENTS Interpreter)

# The page is the source, so the two cannot drift apart.
set(page ${PROJECT_SOURCE_DIR}/docs/recipes.md)
add_custom_command(OUTPUT recipes.c DEPENDS ${page} extract_recipes.py VERBATIM
                   COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/extract_recipes.py
                           ${page} recipes.c)
add_library(pitchview_recipes MODULE recipes.c)
target_link_libraries(pitchview_recipes PRIVATE pitchview::pitchview)
target_compile_options(pitchview_recipes PRIVATE -Wno-missing-prototypes)
set_target_properties(pitchview_recipes PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:pitchview>)

function(pitchview_python_test name)
  list(TRANSFORM ARGN APPEND .py)
  pitchview_add_pytest(${name} ${ARGN})
  pitchview_add_pytest(${name}.gpu ${ARGN})
  set_property(TEST ${name} ${name}.gpu APPEND PROPERTY ENVIRONMENT
               PV_RECIPES=$<TARGET_FILE:pitchview_recipes>)
  set_property(TEST ${name}.gpu APPEND PROPERTY ENVIRONMENT PV_TEST_GPU=1)
endfunction()

pitchview_python_test(oracles.model test_numbers test_scales test_g711)
pitchview_python_test(oracles.arrays test_arrays test_statistics)
pitchview_python_test(oracles.peers test_ml_dtypes test_onnx test_gguf)
pitchview_python_test(oracles.baseband test_baseband)
pitchview_python_test(oracles.ffmpeg test_ffmpeg)
pitchview_python_test(recipes test_recipes)
pitchview_python_test(recipes.samples test_samples)
