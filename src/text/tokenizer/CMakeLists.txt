burro_layer(tokenizer PUBLIC burro_formats PRIVATE simdjson::simdjson PkgConfig::pcre2 PkgConfig::utf8proc)
