target_sources(pitchview_core PRIVATE
  memory/admit.c
  memory/buffer.c
  memory/bus.c
  memory/chunks.c
  memory/device.c
  memory/direct.c
  memory/engine.c
  memory/guard.c
  memory/job.c
  memory/limit.c
  memory/peer.c
  memory/scratch.c
  memory/side.c
  memory/slots.c
  memory/staging.c
  memory/staging_scales.c
)
