target_sources(pitchview_core PRIVATE
  plan/classify.c
  plan/edit.c
  plan/lower.c
  plan/simplify.c
)
