#pragma once

#include <cstdint>
#include <utility>

#include "api/service/generation.hpp"

namespace burro::server {

// Counts the tokens of one choice's reasoning. A token with no text belongs to the next text.
class ReasoningCounter {
 public:
  void note(const GenerationEvent& event) {
    if (const auto* report = std::get_if<TokenReport>(&event.what)) {
      tokens_without_text_ += report->is_prompt ? 0 : 1;
    } else if (const auto* reply = std::get_if<ReplyEvent>(&event.what)) {
      const int64_t tokens = std::exchange(tokens_without_text_, 0);
      tokens_ += reply->kind == ReplyEvent::Kind::reasoning ? tokens : 0;
    }
  }

  int64_t tokens() const { return tokens_; }

 private:
  int64_t tokens_ = 0;
  int64_t tokens_without_text_ = 0;
};

}  // namespace burro::server
