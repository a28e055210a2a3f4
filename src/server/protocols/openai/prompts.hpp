#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/requests/json_field.hpp"
#include "api/service/served_model.hpp"

// Prompts that are continued as they are, in OpenAI's protocol and in llama-server's.
namespace burro::server::openai {

// For one request: its prompts times their choices.
constexpr int64_t max_answers = 1024;

struct Prompt {
  std::vector<Token> tokens;
  std::optional<std::string> text;  // if it was given as one
};

// A text, an object with a "prompt_string", or a list of token ids and texts. Special tokens are
// added only to a text at the start.
std::vector<Token> read_tokens(const JsonField& field, const Tokenizer& tokenizer,
                               EncodeOptions options = {});

// One of those, or a list of them.
std::vector<Prompt> read_prompts(const JsonField& field, const Tokenizer& tokenizer);

// With the control tokens spelled out.
std::string text_of(std::span<const Token> tokens, const Tokenizer& tokenizer);

// The choices of the first prompt, then those of the second, and so on.
std::vector<Request> requests_for(ServedModel& model, Completion completion,
                                  std::span<const Prompt> prompts);

// Ends the answer where a model that has filled a gap goes on to something else.
void add_infill_stops(ServedModel& model, Completion& completion);

}  // namespace burro::server::openai
