burro_test(models burro_api burro_tiny_models nlohmann_json::nlohmann_json)
target_compile_definitions(models_test PRIVATE BURRO_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# The longest starts first.
set_tests_properties(models PROPERTIES COST 1)
