pkg_check_modules(ompi QUIET ompi-c)
set(sources agreement.cpp pieces.cpp pipeline.cpp split.cpp stage.cpp worker.cpp ring.cpp)
if(BURRO_MPI AND ompi_FOUND)
  add_library(burro_cluster STATIC ${sources} mpi_link.cpp)
  # Only its header: the library is opened at run time.
  target_include_directories(burro_cluster SYSTEM PRIVATE ${ompi_INCLUDE_DIRS})
  target_compile_definitions(burro_cluster PRIVATE OMPI_SKIP_MPICXX)
else()
  add_library(burro_cluster STATIC ${sources} absent.cpp)
endif()
target_link_libraries(burro_cluster PUBLIC burro_graph burro_platform)
set_source_files_properties(agreement.cpp PROPERTIES COMPILE_DEFINITIONS
                            BURRO_VERSION="${PROJECT_VERSION}")
burro_expose_headers(burro_cluster ${PROJECT_SOURCE_DIR}/src)
