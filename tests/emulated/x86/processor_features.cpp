#include "platform/processor_features.hpp"

namespace burro {

ProcessorFeatures detect_processor_features() {
  return {.avx2 = true, .avx_vnni = true, .avx512_vnni = true};
}

}  // namespace burro
