#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "text/tokenizer/tokenizer.hpp"

namespace burro {

// Explains cache misses, which mostly come from a client or a template that rewrites the history.
// Any thread may use it.
class RecentPrompts {
 public:
  // Unless `prompt` extends the recent one that is most like it, logs where the two part. The text
  // is private, so the message is one for --verbose.
  void add(std::vector<Token> prompt, const Tokenizer& tokenizer);

 private:
  std::mutex mutex_;
  std::deque<std::vector<Token>> prompts_;  // the latest first
};

}  // namespace burro
