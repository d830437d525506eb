# The command sees the public API alone. It shares with the library two files of plain POSIX, which
# need nothing else of it.
#
# A folder includes only those that are listed before it:
#   base/      messages, exit statuses, the progress bar, and arithmetic on sizes
#   args/      from the command line to a request, without opening a file
#   source/    the bytes of a file or a pipe
#   models/    the headers of safetensors and GGUF files
#   stream/    arrays in files and pipes, read and written a tile at a time
#   commands/  the conversions, show, info and help

add_library(pitchview_cli_objects OBJECT
  base/progress.c
  base/report.c
  args/options.c
  args/paths.c
  args/request.c
  args/request_check.c
  args/spelling.c
  args/type_names.c
  args/values.c
  source/source.c
  models/gguf.c
  models/model.c
  models/safetensors_types.c
  models/tensor.c
  stream/array.c
  stream/box.c
  stream/budget.c
  stream/input_crop.c
  stream/input_header.c
  stream/input_length.c
  stream/input_list.c
  stream/input_open.c
  stream/input_read.c
  stream/layout.c
  stream/output.c
  stream/pass.c
  stream/runs.c
  stream/same_file.c
  stream/scratch.c
  stream/sink.c
  stream/sink_write.c
  stream/take.c
  stream/tiling.c
  commands/convert/choose_tiling.c
  commands/convert/convert.c
  commands/convert/extremes.c
  commands/convert/lookup.c
  commands/convert/params.c
  commands/convert/prepare.c
  commands/convert/scales.c
  commands/convert/selection.c
  commands/convert/tile.c
  commands/convert/ordered_call.c
  commands/help.c
  commands/formats.c
  commands/info.c
  commands/measuring.c
  commands/show/picture.c
  commands/show/print.c
  commands/show/show.c
  commands/show/slice.c
  commands/show/summary.c
  commands/show/tensors.c
)
target_include_directories(pitchview_cli_objects PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                        ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pitchview_cli_objects PUBLIC m)

find_package(PNG QUIET)
if(PNG_FOUND)
  target_compile_definitions(pitchview_cli_objects PRIVATE PITCHVIEW_HAS_PNG)
  target_link_libraries(pitchview_cli_objects PUBLIC PNG::PNG)
else()
  message(STATUS "pitchview: libpng not found, so `pitchview show` will not write pictures")
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(json_c QUIET IMPORTED_TARGET GLOBAL json-c>=0.15)
endif()
if(json_c_FOUND)
  target_sources(pitchview_cli_objects PRIVATE models/safetensors_read.c models/safetensors_write.c)
  target_compile_definitions(pitchview_cli_objects PRIVATE PITCHVIEW_HAS_JSON)
  target_link_libraries(pitchview_cli_objects PUBLIC PkgConfig::json_c)
else()
  target_sources(pitchview_cli_objects PRIVATE models/safetensors_absent.c)
  message(STATUS "pitchview: json-c not found, so the command will not read or write safetensors")
endif()

add_executable(pitchview_cli main.c ../io/descriptor.c ../io/whole_file.c)
target_link_libraries(pitchview_cli PRIVATE pitchview_cli_objects pitchview)
set_target_properties(pitchview_cli PROPERTIES OUTPUT_NAME pitchview BUILD_RPATH_USE_ORIGIN ON
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
