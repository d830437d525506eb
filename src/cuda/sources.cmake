target_sources(pitchview_gpu PRIVATE cuda/absent.c)
