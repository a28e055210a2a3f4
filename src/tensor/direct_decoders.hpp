#pragma once

#include <cstddef>
#include <span>

#include "tensor/element_type.hpp"

namespace burro {

// decode() for the quantized types without codes. Their products spend most of their time here.
void decode_directly(ElementType type, const std::byte* source, std::span<float> values);

}  // namespace burro
