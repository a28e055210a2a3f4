#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/requests/json_field.hpp"
#include "engine/scheduling/request.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {

// Collects one whole answer.
struct Choice : Listener {
  struct ToolCall {
    std::string name;
    std::string arguments;
  };

  void on_token(const TokenReport& report) override;
  void on_reply(const ReplyEvent& event) override;
  void on_finish(const GenerationResult& given) override { result = given; }

  // In OpenAI's words, once there is a result. A call that was cut off gives "length".
  const char* finish_reason() const;

  // As OpenAI writes a choice: with a "message" for a chat, and otherwise a "text".
  Json to_json(int index, bool is_chat, const Tokenizer& tokenizer) const;

  std::string content;
  std::string reasoning;
  std::vector<ToolCall> tool_calls;
  std::vector<TokenReport> tokens;
  std::vector<TokenReport> prompt_tokens;
  std::optional<GenerationResult> result;
};

// As in OpenAI's "logprobs.content", with each token's id. All reports have a log-probability.
Json logprobs_json(std::span<const TokenReport> reports, const Tokenizer& tokenizer);

}  // namespace burro
