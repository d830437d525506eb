# The Python package. pip builds it for a wheel, and the tests use it from this folder of the build.
# It sets PITCHVIEW_DLPACK1_INCLUDE, unless the user has.

if(SKBUILD)
  set(required REQUIRED)
endif()
find_package(Python3 3.11 ${required} COMPONENTS Interpreter Development.Module)
if(Python3_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c
                  "import importlib.util as u; print(u.find_spec('tvm_ffi').origin, end='')"
                  OUTPUT_VARIABLE package_file ERROR_QUIET)
  cmake_path(REPLACE_FILENAME package_file include OUTPUT_VARIABLE package_headers)
  set(PITCHVIEW_DLPACK1_INCLUDE "" CACHE PATH "A folder that holds dlpack/dlpack.h of version 1")
  if(NOT PITCHVIEW_DLPACK1_INCLUDE AND package_file)
    set(PITCHVIEW_DLPACK1_INCLUDE ${package_headers})
    set(PITCHVIEW_DLPACK1_INCLUDE ${package_headers} PARENT_SCOPE)
  endif()
endif()
if(NOT Python3_FOUND OR NOT PITCHVIEW_DLPACK1_INCLUDE)
  set(needs "needs Python 3.11 with its headers, and dlpack.h from the package apache-tvm-ffi")
  if(SKBUILD)
    message(FATAL_ERROR "The Python package ${needs}")
  endif()
  message(STATUS "pitchview: leaving out the Python package, which ${needs}")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(pitchview_python MODULE ${sources})
target_include_directories(pitchview_python SYSTEM PRIVATE ${PITCHVIEW_DLPACK1_INCLUDE})
# The extension carries the library and hides it, so that another copy in the process is no matter.
target_link_libraries(pitchview_python PRIVATE Python3::Module pitchview::pitchview_static)
target_link_options(pitchview_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/pitchview)
set_target_properties(pitchview_python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
                      LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS pitchview_python DESTINATION pitchview COMPONENT python)
  return()
endif()
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pitchview pitchview/*.py*
     pitchview/py.typed)
foreach(module ${modules})
  configure_file(pitchview/${module} ${package}/${module} COPYONLY)
endforeach()
