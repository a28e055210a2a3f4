burro_layer(toolchain PUBLIC burro_formats PRIVATE burro_engine burro_models burro_template
            burro_tokenizer)
