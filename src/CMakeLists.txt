# The library is two sets of objects: everything portable, and the GPU back end (or the file that
# answers for it). The tests link the first with an emulated GPU as well.

find_package(Threads REQUIRED)

add_library(pitchview_core OBJECT)
add_library(pitchview_gpu OBJECT)
foreach(part pitchview_core pitchview_gpu)
  target_include_directories(${part} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
endforeach()

# What the objects need at link time; a folder appends to it.
set(PITCHVIEW_LIBRARIES Threads::Threads m)

foreach(folder base codec view plan program cpu cuda memory transfer exec formats ops io)
  include(${folder}/sources.cmake)
endforeach()

set(objects $<TARGET_OBJECTS:pitchview_core> $<TARGET_OBJECTS:pitchview_gpu>
            ${PITCHVIEW_KERNEL_OBJECTS})
add_library(pitchview SHARED ${objects})
add_library(pitchview_static STATIC ${objects})
foreach(library pitchview pitchview_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${PITCHVIEW_LIBRARIES})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pitchview LINKER_LANGUAGE C)
  add_library(pitchview::${library} ALIAS ${library})
endforeach()
set_target_properties(pitchview PROPERTIES VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(pitchview PRIVATE LINKER:--version-script=${exports})
set_target_properties(pitchview PROPERTIES LINK_DEPENDS ${exports})

add_subdirectory(cli)
