# The instruction sets of the CPU kernels: each one's headers in kernels/vectors and kernels/dots,
# and then its compiler flags.
set(avx2_flags -mavx2 -mfma -mf16c)
set(instruction_set_portable portable pairs)
set(instruction_set_avx2 avx2 pairs ${avx2_flags})
set(instruction_set_avxvnni avx2 vnni ${avx2_flags} -mavxvnni)
set(instruction_set_avx512 avx512 vnni ${avx2_flags} -mavx512f -mavx512bw -mavx512vl -mavx512vnni)
set(instruction_set_neon neon widening)
set(instruction_set_dotprod neon sdot -march=armv8.2-a+dotprod)
set(instruction_set_i8mm neon sdot -march=armv8.2-a+dotprod+i8mm)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(instruction_sets avx512 avxvnni avx2 portable)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets i8mm dotprod neon)
else()
  set(instruction_sets portable)
endif()

# Declares `target`: the kernels compiled once more, into the namespace `name`. Any FLAGS replace the
# instruction set's own.
function(burro_kernels target name)
  set(flags ${instruction_set_${name}})
  list(POP_FRONT flags vectors dot)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" FLAGS)
  set(folder backends/cpu/kernels)
  set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../src/${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp ${path}/matrices/*.cpp)
  if(given_FLAGS)
    set(flags ${given_FLAGS})
  endif()
  add_library(${target} OBJECT ${sources})
  target_compile_options(${target} PRIVATE -O3 -fno-math-errno -fno-strict-aliasing ${flags}
                         ${kernel_flags_${name}})
  target_compile_definitions(${target} PRIVATE BURRO_ISA=${name}
                             BURRO_VECTORS_HEADER="${folder}/vectors/${vectors}.hpp"
                             BURRO_DOT_HEADER="${folder}/dots/${dot}.hpp")
endfunction()
