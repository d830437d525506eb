target_sources(pitchview_core PRIVATE
  formats/packings.c
)
