# What `cmake --install` lays down. Every path in it is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pitchview)

install(DIRECTORY include/pitchview TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/pitchview)

# The static library has an export of its own, since only its users need the CUDA toolkit.
foreach(library pitchview pitchview_static)
  install(TARGETS ${library} EXPORT ${library}-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${library}-targets NAMESPACE pitchview:: DESTINATION ${config_folder})
endforeach()

if(TARGET pitchview_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(pitchview_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS pitchview_cli)
  install(FILES docs/pitchview.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(private_flags "")
if(PITCHVIEW_HAVE_CUDA)
  list(APPEND private_flags -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -ldl -lrt)
elseif(PITCHVIEW_HIP)
  list(APPEND private_flags ${PITCHVIEW_HIP_LIBRARY} -ldl)
endif()
list(APPEND private_flags -pthread -lm)
list(JOIN private_flags " " private_flags)

configure_file(cmake/pitchview-config.cmake.in pitchview-config.cmake @ONLY)
write_basic_package_version_file(pitchview-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pitchview-config.cmake
              ${PROJECT_BINARY_DIR}/pitchview-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/pitchview.pc.in pitchview.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pitchview.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
