target_sources(pitchview_core PRIVATE
  ops/camera.c
  ops/conversion.c
  ops/convert.c
  ops/format_job.c
  ops/formats.c
  ops/integer_options.c
  ops/job.c
  ops/lists.c
  ops/operands.c
  ops/options.c
  ops/padding.c
  ops/plan_create.c
  ops/plan_run.c
  ops/request.c
  ops/scales.c
  ops/stats.c
)
