#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "api/model.hpp"
#include "cli/generation_options.hpp"
#include "text/template/chat_template.hpp"

namespace burro::cli {

// Prints a model's answers and remembers the turns. Without a template, it continues each text on
// its own.
class Conversation {
 public:
  // Loads the model's weights.
  Conversation(Model& model, std::optional<ChatTemplate> chat_template,
               const std::optional<std::string>& system, GenerationOptions generation);

  // The prompt for `text` as the next turn. Fails if it is too long, or the template rejects it.
  std::vector<Token> prompt_for(const std::string& text) const;

  // `prompt` is that for `text`. What was printed of a cancelled answer stays in the conversation.
  void answer(const std::string& text, std::span<const Token> prompt,
              const std::atomic<bool>* cancel = nullptr);

  // Forgets all but the system message.
  void clear();

 private:
  void report(const GenerationResult& result) const;

  std::optional<ChatTemplate> template_;
  GenerationOptions generation_;
  SamplingSettings defaults_;
  const Tokenizer& tokenizer_;
  Engine& engine_;
  Sequence sequence_;
  std::vector<ChatMessage> messages_;
};

}  // namespace burro::cli
