burro_layer(base PUBLIC fmt::fmt PRIVATE spdlog::spdlog)
