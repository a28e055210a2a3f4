#pragma once

#include "backends/gpu/device.hpp"
#include "platform/thread_team.hpp"
#include "tensor/weight.hpp"

// How weights lie on a GPU, with their own codes and scales. A matrix, or each of a stack, is a
// series of panels of 8 rows, which neighbouring threads read side by side. A panel is 32-bit
// words:
//
//   codes [chunk][word][row]   32 columns: floats in order, or bit planes with a code in each byte
//   groups [chunk][row]        none, two or four bytes: the multipliers and offsets of its halves
//   scales [block][row]        16 bits, and as many for an offset if the type has one
namespace burro::gpu {

bool has_kernels(ElementType type);

struct MatrixLayout {
  explicit MatrixLayout(const Weight& weight);

  int64_t bytes() const;

  ProductParameters parameters{};  // as far as the matrix sets them
  uint variant = 0;
  int64_t matrices = 1;
  int64_t matrix_panels = 0;
};

struct Matrix {
  Matrix(Device& device, ThreadTeam& team, const Weight& weight);

  MatrixLayout layout;
  Buffer buffer;
};

}  // namespace burro::gpu
