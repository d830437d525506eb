target_sources(pitchview_core PRIVATE
  program/constants.c
  program/lookup.c
  program/program.c
)
