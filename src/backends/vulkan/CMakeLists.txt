find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h)
find_program(GLSLC glslc)

if(NOT (BURRO_GPU AND VULKAN_INCLUDE_DIR AND GLSLC))
  add_library(burro_vulkan STATIC absent.cpp)
else()
  set(kernel_folder ${PROJECT_SOURCE_DIR}/src/backends/gpu/kernels)
  file(GLOB kernel_files CONFIGURE_DEPENDS ${kernel_folder}/*)
  set(kernel_list ${kernel_folder}/../kernel_list.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_list})
  file(READ ${kernel_list} listing)
  string(REGEX MATCHALL "KERNEL\\([a-z_]+, [0-9]+\\)" entries "${listing}")
  foreach(entry IN LISTS entries)
    string(REGEX MATCH "\\((.+), (.+)\\)" ignored ${entry})
    set(name ${CMAKE_MATCH_1})
    file(CONFIGURE OUTPUT ${name}.comp CONTENT "#version 450\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/prelude.glsl\"\n#include \"${kernel_folder}/${name}.kernel\"\n")
    set(compile ${GLSLC} -O --target-env=vulkan1.1 -I${kernel_folder}
                -DSCRATCH_FLOATS=${CMAKE_MATCH_2} ${name}.comp)
    add_custom_command(OUTPUT ${name}.spv ${name}.words COMMAND ${compile} -o ${name}.spv
                       COMMAND ${compile} -mfmt=c -o ${name}.words
                       DEPENDS prelude.glsl ${kernel_files} ${kernel_list})
    list(APPEND shaders ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
    string(APPEND table "#include \"${name}.words\"\n,\n")
  endforeach()
  file(CONFIGURE OUTPUT shaders.cpp CONTENT "#include \"backends/vulkan/shaders.hpp\"
std::span<const uint32_t> burro::vulkan::shader_of(gpu::Kernel kernel) {
  static const std::initializer_list<uint32_t> all[]{\n${table}};
  return all[static_cast<int>(kernel)];
}\n")
  add_library(burro_vulkan STATIC context.cpp pipelines.cpp vulkan_device.cpp
                                  ${CMAKE_CURRENT_BINARY_DIR}/shaders.cpp ${shaders})
  target_include_directories(burro_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
  set_target_properties(burro_vulkan PROPERTIES SHADERS "${shaders}")
endif()
target_link_libraries(burro_vulkan PUBLIC burro_gpu)
burro_expose_headers(burro_vulkan ${PROJECT_SOURCE_DIR}/src)
