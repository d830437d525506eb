target_sources(pitchview_core PRIVATE
  base/bytes.c
  base/error.c
  base/large.c
  base/version.c
)
