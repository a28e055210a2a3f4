burro_layer(graph PUBLIC burro_base burro_tensor)
