#pragma once

#include "base/error.hpp"

namespace burro {

// An error that no request is to blame for, so the same one may succeed elsewhere or later.
class Outage : public Error {
 public:
  using Error::Error;
};

}  // namespace burro
