burro_test(cpu burro_cpu burro_models burro_mixer_graphs burro_counted_allocations)

foreach(name IN LISTS instruction_sets)
  if(CMAKE_NM AND NOT name STREQUAL portable)
    add_test(NAME ${name}_symbols
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh ${CMAKE_NM} ${name}
                     $<TARGET_OBJECTS:burro_kernels_${name}> COMMAND_EXPAND_LISTS)
  endif()
endforeach()
