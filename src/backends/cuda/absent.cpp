#include "backends/cuda/cuda_device.hpp"

namespace burro::cuda {

std::unique_ptr<gpu::Device> open_device(int /*index*/) {
  fail("this burro was built without CUDA; build it again with nvcc on the path");
}

}  // namespace burro::cuda
