# Every architecture has its own `build`.
burro_layer(models APART PUBLIC burro_blocks)
