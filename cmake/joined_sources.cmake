# Half of a file's time to compile goes to templates that its neighbours need too. So the files of a
# folder are compiled a few at a time, and a private name must be unique in its folder.
set(most_joined_sources 8)

function(burro_join_sources target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    list(LENGTH sources_in_${name} earlier)
    list(APPEND sources_in_${name} ${source})
    math(EXPR part "${earlier} / ${most_joined_sources}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name}_${part})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BURRO_JOIN_SOURCES} UNITY_BUILD_MODE GROUP)
endfunction()
