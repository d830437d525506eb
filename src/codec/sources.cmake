target_sources(pitchview_core PRIVATE
  codec/dtype.c
  codec/levels.c
)
