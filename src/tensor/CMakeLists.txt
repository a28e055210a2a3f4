burro_layer(tensor PUBLIC burro_base)
target_compile_options(burro_tensor PRIVATE -O3)
