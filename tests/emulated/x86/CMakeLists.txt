# The CPU back end's tests once more, with AVX-VNNI and AVX-512 emulated by SIMDe. These objects come
# before the libraries, so the linker takes them in place of the real ones.
if(NOT avx512 IN_LIST instruction_sets)
  return()
endif()

add_executable(emulated_x86_test EXCLUDE_FROM_ALL processor_features.cpp $<TARGET_OBJECTS:cpu_test>)
target_link_libraries(emulated_x86_test PRIVATE burro_cpu burro_models burro_mixer_graphs
                                                burro_counted_allocations GTest::gmock_main)

foreach(name avxvnni avx512)
  set(target burro_emulated_${name})
  burro_kernels(${target} ${name} FLAGS ${avx2_flags} -O1 -Wno-psabi)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(emulated_x86_test PRIVATE ${target})
endforeach()
