# The library against NumPy, ml_dtypes, onnx, gguf, baseband and FFmpeg, and the recipes of docs/recipes.md.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pitchview_test_entry(oracles python sh -c "echo skipped: Python was not found && exit 77")
  return()
endif()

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
  set(run ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py)
  pitchview_test_entry(${name} python ${run} ${ARGN})
  pitchview_test_entry(${name}.gpu python ${run} --gpu ${ARGN})
  set_property(TEST ${name}.gpu APPEND PROPERTY LABELS gpu)
  set_property(TEST ${name} ${name}.gpu PROPERTY ENVIRONMENT
               PITCHVIEW_LIBRARY=$<TARGET_FILE:pitchview>)
endfunction()

pitchview_python_test(oracles.model test_numbers test_scales test_g711)
pitchview_python_test(oracles.arrays test_arrays test_statistics)
pitchview_python_test(oracles.peers test_ml_dtypes test_onnx test_gguf)
pitchview_python_test(oracles.baseband test_baseband)
pitchview_python_test(oracles.ffmpeg test_ffmpeg)
pitchview_python_test(recipes test_recipes)
pitchview_python_test(recipes.samples test_samples)
