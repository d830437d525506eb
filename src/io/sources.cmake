target_sources(pitchview_core PRIVATE
  io/descriptor.c
  io/npy_load.c
  io/npy_parse.c
  io/npy_save.c
  io/npy_types.c
  io/npy_write_header.c
  io/whole_file.c
)
