# The Python package. Each entry has the tests of one thing that may be missing: see conftest.py.

if(NOT TARGET pitchview_python)
  pitchview_test_entry(package python sh -c "echo skipped: no Python package was built && exit 77")
  return()
endif()
find_package(Python3 COMPONENTS Interpreter)

pitchview_add_pytest(package -m "not (gpu or torch or jax or samples)")
pitchview_add_pytest(package.samples -m "samples and not gpu")
pitchview_add_pytest(package.torch -m "torch and not gpu")
pitchview_add_pytest(package.jax -m "jax and not gpu")
pitchview_add_pytest(package.gpu -m gpu)

# Python is not built with the sanitizers, whose runtime must be the first that a program loads.
if(PITCHVIEW_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  pitchview_add_pytest(package.sanitized -m "not (gpu or torch or jax)"
                       test_calls.py test_plans.py test_refusals.py test_views.py)
  set_property(TEST package.sanitized APPEND PROPERTY ENVIRONMENT
               LD_PRELOAD=${runtime} ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
endif()
