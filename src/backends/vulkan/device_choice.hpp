#pragma once

namespace burro::vulkan {

struct DeviceChoice {
  // Among those that will do, ordered discrete, integrated, software.
  int index = 0;
  bool allows_software = false;

  // For tests: makes any message of the validation layer an error, and copies as for a discrete
  // GPU.
  bool validates = false;
  bool always_stages = false;
};

}  // namespace burro::vulkan
