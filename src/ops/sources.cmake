target_sources(pitchview_core PRIVATE
  ops/camera.c
  ops/convert.c
  ops/job.c
  ops/operands.c
  ops/options.c
  ops/conversion.c
  ops/scales.c
)
