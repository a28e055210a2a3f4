#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/scheduling/request.hpp"
#include "text/reply/chat_format.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {

// What a user asks for, before it is tokens.
struct Completion {
  // A text or tokens to continue, or a conversation to answer.
  using Input = std::variant<std::string, std::vector<Token>, ChatRequest>;

  Input input;
  GenerationSettings settings;
  std::optional<Grammar> grammar;  // for the answer; reasoning stays free
  ToolChoice tool_choice;
  int64_t choices = 1;
  std::optional<std::string> system;  // for a conversation that has none
  jinja::Dict template_variables;     // those that the conversation does not set itself
  std::string reply_start;            // the answer goes on from it
};

// Turns completions into the engine's requests. Any thread may use it.
class Prompter {
 public:
  // Boundaries cost some more rendering, and only a model that forgets has a use for them.
  Prompter(Tokenizer tokenizer, std::optional<ChatTemplate> chat_template, bool finds_boundaries);

  bool has_template() const { return format_.has_value(); }

  // The text of a conversation's prompt.
  std::string render(const Completion& completion) const;

  // A control token that is spelt in a message stays text.
  // One for each choice, with consecutive seeds and no listener.
  std::vector<Request> requests_for(const Completion& completion) const;

 private:
  const ChatFormat& format() const;
  void frame(const Completion& completion, Request& request) const;
  std::vector<Token> encode(const std::string& framed) const;
  std::vector<int64_t> find_boundaries(const ChatRequest& chat,
                                       std::span<const Token> prompt) const;

  Tokenizer tokenizer_;
  std::optional<ChatFormat> format_;
  bool finds_boundaries_;
};

}  // namespace burro
