target_sources(pitchview_core PRIVATE
  memory/buffer.c
  memory/device.c
  memory/device_guard.c
  memory/labels.c
  memory/scratch.c
  memory/staging_limit.c
  memory/staging_pool.c
)
