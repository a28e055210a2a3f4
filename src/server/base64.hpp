#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace burro::server {

std::string to_base64(std::span<const std::byte> bytes);

// Nothing if the text is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace burro::server
