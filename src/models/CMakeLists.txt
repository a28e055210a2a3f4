burro_layer(models PUBLIC burro_blocks)
