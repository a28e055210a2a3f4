burro_layer(blocks PUBLIC burro_formats burro_graph)
