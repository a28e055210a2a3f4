# The compiler inlines less in a large file.
burro_layer(engine APART PUBLIC burro_platform burro_formats burro_grammar burro_graph burro_reply
            burro_tokenizer)
target_compile_options(burro_engine PRIVATE -O3)
