#pragma once

namespace burro {

// The instructions that both the processor and the system support.
struct ProcessorFeatures {
  bool avx2 = false;  // with FMA and F16C
  bool avx_vnni = false;
  bool avx512_vnni = false;  // with the F, BW and VL parts
  bool dot_product = false;
  bool int8_matrix_product = false;
};

ProcessorFeatures detect_processor_features();

}  // namespace burro
