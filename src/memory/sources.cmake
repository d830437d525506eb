target_sources(pitchview_core PRIVATE
  memory/job.c
)
