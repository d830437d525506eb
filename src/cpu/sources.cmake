target_sources(pitchview_core PRIVATE
  cpu/isa.c
  cpu/reference.c
  cpu/run.c
)
