# json-c reads the manifest of the sample files. Its archive is used, so that the program can be
# carried to a machine without it.
pkg_check_modules(json QUIET json-c)
if(json_FOUND)
  find_library(PITCHVIEW_JSON_LIBRARY NAMES libjson-c.a json-c HINTS ${json_LIBRARY_DIRS})
endif()

if(PITCHVIEW_JSON_LIBRARY)
  set(samples samples.c LIBRARIES ${PITCHVIEW_JSON_LIBRARY})
else()
  set(samples samples_absent.c)
endif()
pitchview_add_test(conformance GPU EMULATED
                   SOURCES indices.c layouts.c main.c number_cases.c numbers.c padding.c plans.c
                           scales.c stochastic.c ${samples})

# Entries of their own, so that CTest shows a skip where the files are missing.
pitchview_test_entry(samples cpu test_conformance --cpu sample_files)
pitchview_test_entry(samples.gpu gpu test_conformance --gpu sample_files)
