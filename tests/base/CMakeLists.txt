burro_test(base burro_base)
