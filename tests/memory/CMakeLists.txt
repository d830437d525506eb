pitchview_add_test(memory SOURCES buffers.c chunks.c main.c no_driver.c shared_plans.c threads.c)
pitchview_test_entry(memory.threads threads test_memory "*threads*")
