burro_test(cli burro_tiny_models nlohmann_json::nlohmann_json)
add_dependencies(cli_test burro)
target_compile_definitions(cli_test PRIVATE BURRO_PROGRAM="$<TARGET_FILE:burro>")
