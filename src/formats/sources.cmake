target_sources(pitchview_core PRIVATE
  formats/camera_names.c
  formats/find.c
  formats/record_text.c
  formats/table.c
)
