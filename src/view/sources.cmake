target_sources(pitchview_core PRIVATE
  view/check.c
  view/describe.c
  view/element.c
  view/inspect.c
  view/overlap.c
  view/print.c
  view/reshape.c
  view/retype.c
  view/select.c
  view/wrap.c
)
