#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace burro {

// What an op cannot avoid doing.
struct Work {
  double bytes = 0;  // of weights and attention state, each counted once
  double products = 0;

  Work& operator+=(const Work& other) {
    bytes += other.bytes;
    products += other.products;
    return *this;
  }
};

// The totals of all ops that are alike, such as the same product in each layer.
struct OpProfile {
  std::string name;
  int64_t calls = 0;
  double seconds = 0;
  Work work;
};

using Profile = std::vector<OpProfile>;

}  // namespace burro
