# The command sees the public API alone. It shares with the library two files of plain POSIX, which
# need nothing else of it.

add_library(pitchview_cli_objects OBJECT
  array.c
  convert.c
  help.c
  info.c
  input.c
  layout.c
  output.c
  params.c
  picture.c
  prepare.c
  progress.c
  ranges.c
  report.c
  request.c
  request_check.c
  runs.c
  scales.c
  show.c
  sink.c
  source.c
  stage.c
  stochastic.c
  tiling.c
  values.c
  walk.c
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

add_executable(pitchview_cli main.c ../io/descriptor.c ../io/whole_file.c)
target_link_libraries(pitchview_cli PRIVATE pitchview_cli_objects pitchview)
set_target_properties(pitchview_cli PROPERTIES OUTPUT_NAME pitchview BUILD_RPATH_USE_ORIGIN ON
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
