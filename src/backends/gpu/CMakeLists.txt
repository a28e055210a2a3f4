burro_layer(gpu PUBLIC burro_graph burro_platform)
