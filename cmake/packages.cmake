# `cpack` in the build folder makes a .deb and a .tar.gz of what `cmake --install` lays down.

set(PITCHVIEW_MAINTAINER "The pitchview project" CACHE STRING "The Maintainer field of the .deb")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR pitchview)
set(CPACK_PACKAGE_CONTACT ${PITCHVIEW_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION
    "A C library and a command that unpack, promote, quantize and pack padded
arrays, with the same bits from every CPU and CUDA GPU.")
set(CPACK_PACKAGE_FILE_NAME pitchview-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build" "_cache/" "__pycache__")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

include(CPack)
