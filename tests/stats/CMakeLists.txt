pitchview_add_test(stats GPU EMULATED SOURCES cases.c draw.c main.c oracle.c random.c refusals.c)

# A large PV_CASES that is meant for the differential test would take minutes here under QEMU.
if(CMAKE_CROSSCOMPILING)
  set_property(TEST stats APPEND PROPERTY ENVIRONMENT PV_CASES=300)
endif()
