# Makes the current folder's headers reachable as "<its path under root>/name.hpp", but only for
# targets that link `target`. An include that points the wrong way then fails to compile.
function(burro_expose_headers target root)
  file(RELATIVE_PATH folder ${root} ${CMAKE_CURRENT_SOURCE_DIR})
  set(view ${PROJECT_BINARY_DIR}/layers/${target})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${view})
endfunction()

# Declares the library burro_<name> from every source file in and below the current folder.
# With APART, its sources are not joined.
function(burro_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "APART" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(burro_${name} STATIC ${sources})
  target_link_libraries(burro_${name} PUBLIC ${layer_PUBLIC} PRIVATE ${layer_PRIVATE})
  target_precompile_headers(burro_${name} REUSE_FROM burro_precompiled)
  burro_expose_headers(burro_${name} ${PROJECT_SOURCE_DIR}/src)
  if(NOT layer_APART)
    burro_join_sources(burro_${name})
  endif()
endfunction()

# Declares the test program <name>_test from every source file in and below the current folder.
function(burro_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} burro_test_support GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE -O1)
  target_precompile_headers(${name}_test REUSE_FROM burro_precompiled_for_tests)
  burro_join_sources(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()
