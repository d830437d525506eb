target_sources(pitchview_core PRIVATE
  base/error.c
  base/version.c
)
