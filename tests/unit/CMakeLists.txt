pitchview_add_test(unit SOURCES
                   arrays.c bad_array_options.c bad_calls.c bad_plans.c bad_views.c elements.c
                   explain.c main.c overlap.c ownership.c planner.c reshaping.c types.c wrapping.c)
