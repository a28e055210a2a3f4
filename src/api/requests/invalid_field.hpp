#pragma once

#include <string>
#include <utility>

#include "base/error.hpp"

namespace burro {

// An error that one field of a request is to blame for.
class InvalidField : public Error {
 public:
  InvalidField(std::string path, const std::string& message)
      : Error(message), field(std::move(path)) {}

  std::string field;
};

}  // namespace burro
