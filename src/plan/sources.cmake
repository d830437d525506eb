target_sources(pitchview_core PRIVATE
  plan/classify.c
  plan/edit.c
  plan/grid.c
  plan/indexed_scales.c
  plan/lower.c
  plan/ownership.c
  plan/records.c
  plan/redirect.c
  plan/scales.c
  plan/simplify.c
  plan/slabs.c
)
