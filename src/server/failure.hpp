#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "base/error.hpp"

namespace burro::server {

// An error with a status other than 400.
class HttpError : public Error {
 public:
  HttpError(int code, const std::string& message) : Error(message), status(code) {}

  int status;
};

// What went wrong, for each protocol to put in its own shape.
struct Failure {
  int status;
  std::string message;

  std::string field;  // of the request, if one is to blame
  bool is_unknown_model = false;

  // Both above 0 if the prompt is longer than the context.
  int64_t prompt_tokens = 0;
  int64_t context = 0;

  bool is_overflow() const { return context > 0; }
};

Failure describe_failure(const std::exception_ptr& thrown);

}  // namespace burro::server
