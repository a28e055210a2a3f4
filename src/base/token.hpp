#pragma once

#include <cstdint>

namespace burro {

// An index into a model's vocabulary.
using Token = int32_t;

}  // namespace burro
