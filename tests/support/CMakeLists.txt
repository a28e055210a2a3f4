add_library(burro_test_support STATIC temporary_folder.cpp)
target_link_libraries(burro_test_support PUBLIC burro_base GTest::gmock)
burro_expose_headers(burro_test_support ${PROJECT_SOURCE_DIR}/tests)

add_library(burro_counted_allocations OBJECT allocations.cpp)
target_link_libraries(burro_counted_allocations PUBLIC burro_test_support)

add_library(burro_tiny_models STATIC random.cpp tiny_model.cpp)
target_link_libraries(burro_tiny_models PUBLIC burro_test_support burro_formats)

add_library(burro_mixer_graphs STATIC mixer_graphs.cpp)
target_link_libraries(burro_mixer_graphs PUBLIC burro_tiny_models burro_graph)

add_library(burro_program STATIC program.cpp with_model.cpp)
target_link_libraries(burro_program PUBLIC burro_tiny_models)
add_dependencies(burro_program burro)
target_compile_definitions(burro_program PUBLIC BURRO_PROGRAM="$<TARGET_FILE:burro>")
