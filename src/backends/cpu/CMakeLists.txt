file(GLOB sources CONFIGURE_DEPENDS *.cpp steps/*.cpp)
add_library(burro_cpu STATIC ${sources})
target_link_libraries(burro_cpu PUBLIC burro_graph burro_platform)
target_compile_options(burro_cpu PRIVATE -O3)
burro_expose_headers(burro_cpu ${PROJECT_SOURCE_DIR}/src)

# Compiles the kernels once more, with the given flags, into the namespace `name`.
function(burro_instruction_set name)
  file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
  set(target burro_kernels_${name})
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PRIVATE burro_graph)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/burro_cpu)
  target_compile_options(${target} PRIVATE -O3 -fno-math-errno -fno-strict-aliasing ${ARGN})
  target_compile_definitions(${target} PRIVATE BURRO_ISA=${name}
                             BURRO_VECTORS_HEADER="backends/cpu/kernels/vectors/${name}.hpp")
  target_sources(burro_cpu PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

burro_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  burro_instruction_set(avx2 -mavx2 -mfma -mf16c)
endif()
