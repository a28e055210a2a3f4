#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "cli/answering/answerer.hpp"

namespace burro::cli {

// Prints a model's answers and remembers the turns. Without a template, it continues each text on
// its own.
class Conversation {
 public:
  // Loads the model's weights.
  explicit Conversation(Answerer& answerer);

  // For `text` as the next turn. Fails if it is too long, or the template rejects it.
  Request request_for(const std::string& text) const;

  // `request` is that for `text`. What was printed of a cancelled answer stays in the conversation.
  void answer(const std::string& text, Request request, const std::atomic<bool>* cancel = nullptr);

  // Forgets all but the system message.
  void clear() { messages_.clear(); }

 private:
  void report(const GenerationResult& result) const;

  Answerer& answerer_;
  std::vector<ChatMessage> messages_;
};

}  // namespace burro::cli
