burro_test(server burro_program burro_server)
if(NOT (BURRO_GPU AND BURRO_MPI))
  set_source_files_properties(scaling_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
