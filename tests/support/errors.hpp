#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace burro::testing {

// Matches a callable that throws an Error whose message holds every one of `parts`.
template <class... Parts>
auto fails_with(const Parts&... parts) {
  return ::testing::ThrowsMessage<Error>(
      ::testing::AllOf(::testing::HasSubstr(std::string(parts))...));
}

}  // namespace burro::testing
