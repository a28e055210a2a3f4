#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace burro {

// How long an idle model stays loaded. Nothing for ever.
using KeepAlive = std::optional<std::chrono::milliseconds>;

// "1h30m" as Go writes it, or a bare number. Nothing if it is neither.
std::optional<double> parse_seconds(std::string_view text);

// A negative time is for ever.
KeepAlive keep_alive_for(double seconds);

}  // namespace burro
