# AddressSanitizer and UndefinedBehaviorSanitizer. With Clang the same objects also report their
# coverage, so one build serves the tests and the fuzzers.
if(NOT BURRO_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE -O1)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-g1 -fno-omit-frame-pointer -fsanitize=address,undefined
                    -fno-sanitize-recover=all $<$<CXX_COMPILER_ID:Clang>:-fsanitize=fuzzer-no-link>)
add_link_options(-fsanitize=address,undefined)

# Instrumented kernels take minutes to compile. The portable ones have the same tiles as the others.
set(kernel_flags_portable -O1 $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)
foreach(name IN LISTS instruction_sets)
  if(NOT name STREQUAL portable)
    set(kernel_flags_${name} -O1 -g0 -fno-sanitize=all)
  endif()
endforeach()
