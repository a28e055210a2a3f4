burro_test(formats burro_formats)
