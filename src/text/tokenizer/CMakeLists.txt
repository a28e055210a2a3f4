burro_layer(tokenizer PUBLIC burro_formats PRIVATE simdjson::simdjson OpenSSL::Crypto PkgConfig::pcre2 PkgConfig::utf8proc)
