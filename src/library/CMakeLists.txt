file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(burro_library SHARED ${sources})
add_library(burro::burro ALIAS burro_library)
burro_join_sources(burro_library)
target_link_libraries(burro_library PRIVATE burro_api)
target_include_directories(burro_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:include>)
set_source_files_properties(errors.cpp PROPERTIES COMPILE_DEFINITIONS
                            BURRO_VERSION="${PROJECT_VERSION}")
set_target_properties(burro_library PROPERTIES OUTPUT_NAME burro EXPORT_NAME burro SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Hidden visibility alone would still export the standard library's templates.
if(NOT APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(burro_library PRIVATE LINKER:--version-script=${exports}
                      $<$<NOT:$<BOOL:${BURRO_SANITIZE}>>:LINKER:--no-undefined>)
  set_target_properties(burro_library PROPERTIES LINK_DEPENDS ${exports})
endif()
