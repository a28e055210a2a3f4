#include "engine/scheduling/request.hpp"

#include <algorithm>

#include <array>

namespace burro {

std::string_view to_string(StopReason reason) {
  constexpr std::array<std::string_view, 6> phrases{
      "the model ended its text", "a stop string came", "the token limit was reached",
      "the context is full",      "it was cancelled",   "it failed"};
  return phrases.at(static_cast<size_t>(reason));
}

int64_t context_needed_by(std::span<const Request> requests) {
  // Clients send huge limits that they never reach.
  constexpr int64_t long_answer = 1024;
  int64_t tokens = 0;
  for (const Request& request : requests) {
    const int64_t answer = std::min(request.settings.max_tokens.value_or(long_answer), long_answer);
    tokens = std::max(tokens, std::ssize(request.prompt) + answer);
  }
  return tokens;
}

}  // namespace burro
