target_sources(pitchview_core PRIVATE
  base/error.c
  base/large.c
  base/version.c
)
