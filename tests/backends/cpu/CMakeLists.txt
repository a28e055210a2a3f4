burro_test(cpu burro_cpu burro_models burro_tiny_models)

if(TARGET burro_kernels_avx2 AND CMAKE_NM)
  add_test(NAME cpu_symbols
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh ${CMAKE_NM} avx2
                   $<TARGET_OBJECTS:burro_kernels_avx2> COMMAND_EXPAND_LISTS)
endif()
