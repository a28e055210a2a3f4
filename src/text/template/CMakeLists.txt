burro_layer(template PUBLIC burro_base burro_formats PRIVATE nlohmann_json::nlohmann_json PkgConfig::utf8proc)
