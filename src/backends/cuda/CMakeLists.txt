set(BURRO_CUDA_ARCHITECTURES 75 80 90 CACHE STRING
    "Compute capabilities to compile for; the driver translates the last for newer cards")
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(BURRO_GPU AND NVCC)
  get_filename_component(cuda_programs ${NVCC} DIRECTORY)
  find_program(BIN2C bin2c HINTS ${cuda_programs})
  find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_programs}/../include)
endif()

if(NOT (BURRO_GPU AND NVCC AND BIN2C AND CUDA_INCLUDE_DIR))
  add_library(burro_cuda STATIC absent.cpp)
else()
  foreach(number IN LISTS BURRO_CUDA_ARCHITECTURES)
    list(APPEND targets -gencode=arch=compute_${number},code=sm_${number})
    set(newest -gencode=arch=compute_${number},code=compute_${number})
  endforeach()
  file(GLOB kernel_files CONFIGURE_DEPENDS ../gpu/kernels/* ../gpu/kernel_list.hpp)
  # Only the driver's library is used, and only at run time, so nothing of CUDA is linked.
  add_custom_command(
    OUTPUT kernel_image.c
    COMMAND ${NVCC} -fatbin -std=c++17 ${targets} ${newest} -I${PROJECT_SOURCE_DIR}/src
            ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o kernels.fatbin
    COMMAND ${BIN2C} --const --type longlong --padd 0 --name burro_cuda_kernels kernels.fatbin > kernel_image.c
    DEPENDS kernels.cu ${kernel_files})
  add_library(burro_cuda STATIC cuda_device.cpp ${CMAKE_CURRENT_BINARY_DIR}/kernel_image.c)
  target_include_directories(burro_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
endif()
target_link_libraries(burro_cuda PUBLIC burro_gpu)
burro_expose_headers(burro_cuda ${PROJECT_SOURCE_DIR}/src)
