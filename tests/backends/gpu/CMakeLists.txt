if(NOT BURRO_GPU)
  return()
endif()

find_package(Boost CONFIG REQUIRED COMPONENTS context)
burro_test(gpu burro_cpu burro_cuda burro_vulkan burro_models burro_mixer_graphs Boost::context)
target_include_directories(gpu_test PRIVATE ${PROJECT_SOURCE_DIR}/src)

# ThreadSanitizer cannot follow the fibers that stand for a GPU's threads, and crashes in them.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  set_source_files_properties(host_device.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
                                                         SKIP_PRECOMPILE_HEADERS ON)
endif()

# MoltenVK translates shaders to Metal in the same way.
find_program(SPIRV_CROSS spirv-cross REQUIRED)
get_target_property(shaders burro_vulkan SHADERS)
foreach(shader IN LISTS shaders)
  get_filename_component(name ${shader} NAME_WE)
  add_test(NAME metal_${name} COMMAND ${SPIRV_CROSS} --msl --msl-version 20000 ${shader})
  set_tests_properties(metal_${name} PROPERTIES PASS_REGULAR_EXPRESSION "kernel void main0")
endforeach()
