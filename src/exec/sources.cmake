target_sources(pitchview_core PRIVATE
  exec/job.c
  exec/validate.c
)
