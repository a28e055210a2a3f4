file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(burro ${sources})
target_link_libraries(burro PRIVATE burro_server CLI11::CLI11 PkgConfig::libedit)
target_precompile_headers(burro REUSE_FROM burro_precompiled)
burro_join_sources(burro)
burro_expose_headers(burro ${PROJECT_SOURCE_DIR}/src)
set_target_properties(burro PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS
                            BURRO_VERSION="${PROJECT_VERSION}")
# It runs once, and optimizing CLI11 would double its time to compile.
set_source_files_properties(arguments/parser.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
