# The compiler inlines less in a large file.
burro_layer(tensor APART PUBLIC burro_base)
target_compile_options(burro_tensor PRIVATE -O3)
