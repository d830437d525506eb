target_sources(pitchview_core PRIVATE
  exec/batch.c
  exec/cpu_loop.c
  exec/explain.c
  exec/cpu_overlap.c
  exec/job.c
  exec/prepared.c
  exec/staged_batch.c
  exec/validate.c
)
