burro_test(engine burro_engine)
