burro_layer(server PUBLIC burro_api PRIVATE Boost::headers)

# They run once for each request or token, and building JSON is slow to optimize.
target_compile_options(burro_server PRIVATE -O1)
# GCC 14 rejects headers that were precompiled for another level.
set_target_properties(burro_server PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
set_source_files_properties(protocols/llama_server/properties.cpp PROPERTIES COMPILE_DEFINITIONS
                            BURRO_VERSION="${PROJECT_VERSION}")

set(web ${PROJECT_SOURCE_DIR}/web)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
file(GLOB page CONFIGURE_DEPENDS ${web}/*.html ${web}/*.js ${web}/*.css ${web}/*.svg)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page} ${embedder} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-Dfiles=${page}" -Doutput=page_files.cpp -P ${embedder})
target_sources(burro_server PRIVATE page_files.cpp)
