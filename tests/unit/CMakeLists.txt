pitchview_add_test(unit SOURCES
                   bad_calls.c bad_views.c main.c overlap.c ownership.c planner.c
                   reshaping.c types.c wrapping.c)
