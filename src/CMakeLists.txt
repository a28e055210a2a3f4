# From the bottom up: a folder may use only those on the lines above its own.
set(layers
    base
    platform tensor
    formats graph
    backends/cpu blocks text/tokenizer text/template hub
    models
    engine
    toolchain
    api
    cli)
foreach(layer IN LISTS layers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()
