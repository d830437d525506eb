target_sources(pitchview_core PRIVATE
  memory/buffer.c
  memory/device.c
  memory/guard.c
  memory/job.c
)
