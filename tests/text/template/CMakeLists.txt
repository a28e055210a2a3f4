burro_test(template burro_template Threads::Threads)
