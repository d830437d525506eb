target_sources(pitchview_core PRIVATE
  cpu/reference.c
  cpu/run.c
)
