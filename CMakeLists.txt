cmake_minimum_required(VERSION 3.22)
project(burro VERSION 0.1.0 LANGUAGES C CXX)

option(BURRO_BUILD_TESTS "Build the tests and micro-benchmarks" OFF)
option(BURRO_BUNDLE_LIBRARIES "Install the shared libraries that a bare system lacks" OFF)
option(BURRO_GPU "Build the Vulkan and CUDA back ends whose tools are found" ON)
option(BURRO_MPI "Build pipelines if Open MPI is found" ON)
option(BURRO_SANITIZE "Check memory and undefined behaviour at run time, and with Clang build the fuzzers" OFF)
option(BURRO_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/instruction_sets.cmake)
include(cmake/sanitizers.cmake)
include(cmake/precompiled.cmake)
include(cmake/layers.cmake)

add_subdirectory(src)
include(cmake/install.cmake)

if(SKBUILD)
  add_subdirectory(python)
endif()

if(BURRO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(BURRO_BUILD_TESTS AND NOT BURRO_SANITIZE)
  add_subdirectory(bench)
  add_subdirectory(examples/library)
endif()
