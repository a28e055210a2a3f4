# Without the sanitizers the targets exist only so that the linter knows their flags.
if(BURRO_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(can_fuzz ON)
else()
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_compile_options(-O1)
include_directories(SYSTEM ${PROTOZERO_INCLUDE_DIR})
add_compile_definitions(BURRO_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds"
                        BURRO_FIXTURES="${PROJECT_SOURCE_DIR}/tests/models/fixtures")

add_library(burro_fuzzing OBJECT harness.cpp heap_file.cpp mutations.cpp)
target_link_libraries(burro_fuzzing PUBLIC burro_test_support)

add_library(burro_fuzzed_models STATIC models.cpp)
target_link_libraries(burro_fuzzed_models PUBLIC burro_cpu burro_models burro_test_support)

add_library(burro_fuzzed_tokenizers STATIC ../text/tokenizer/examples.cpp)
target_link_libraries(burro_fuzzed_tokenizers PUBLIC burro_tokenizer burro_test_support)

add_custom_target(fuzzers)

function(burro_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE burro_fuzzing ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  if(can_fuzz)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} -runs=0 --seeds=seeds/${name})
  endif()
endfunction()

burro_fuzzer(caches burro_api)
burro_fuzzer(gguf burro_fuzzed_models burro_fuzzed_tokenizers burro_template)
burro_fuzzer(grammar burro_grammar)
burro_fuzzer(jinja burro_reply)
burro_fuzzer(numpy burro_formats PkgConfig::minizip)
burro_fuzzer(onnx burro_onnx burro_cpu)
burro_fuzzer(replies burro_reply)
burro_fuzzer(requests burro_server burro_tiny_models)
burro_fuzzer(safetensors burro_fuzzed_models)
burro_fuzzer(tokenizer burro_fuzzed_tokenizers)

target_sources(fuzz_caches PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/answering/batch_journal.cpp)
target_include_directories(fuzz_caches PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(fuzz_replies PRIVATE ../text/reply/replies.cpp)

# heap_file.cpp takes the place of this file at link time, so it needs an object of its own.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/mapped_file.cpp TARGET_DIRECTORY burro_base
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
