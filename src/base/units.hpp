#pragma once

#include <cstdint>
#include <string>

namespace burro {

// "512 B", "1.5 GiB"
std::string format_bytes(int64_t bytes);

}  // namespace burro
