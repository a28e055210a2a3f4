#include "server/protocols/openai/prompts.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/requests/request_size.hpp"
#include "api/service/infill.hpp"
#include "base/error.hpp"

namespace burro::server::openai {

std::vector<Token> read_tokens(const JsonField& field, const Tokenizer& tokenizer,
                               EncodeOptions options) {
  if (field.value.is_string()) {
    return tokenizer.encode(field.text(), options);
  }
  if (const JsonField media = field["multimodal_data"]; !media.value.empty()) {
    media.refuse("left out, since burro reads only text");
  }
  if (const JsonField text = field["prompt_string"]) {
    return tokenizer.encode(text.text(), options);
  }
  if (!field.value.is_array()) {
    field.refuse("a string or a list of token ids");
  }
  std::vector<Token> tokens;
  for (const JsonField& item : field.items()) {
    if (item.value.is_string()) {
      std::ranges::copy(tokenizer.encode(item.text(), options), std::back_inserter(tokens));
    } else {
      tokens.push_back(static_cast<Token>(item.integer(0, INT32_MAX)));
    }
    options.add_special = false;
  }
  return tokens;
}

std::vector<Prompt> read_prompts(const JsonField& field, const Tokenizer& tokenizer) {
  const Json& value = field.value;
  const bool is_batch =
      value.is_array() && !value.empty() &&
      std::none_of(value.begin(), value.end(), [](const Json& item) { return item.is_number(); });
  if (is_batch && value.size() > max_answers) {
    field.refuse(fmt::format("at most {} prompts", max_answers));
  }
  std::vector<Prompt> prompts;
  for (const JsonField& item : is_batch ? field.items() : std::vector{field}) {
    prompts.push_back({read_tokens(item, tokenizer),
                       item.value.is_string() ? std::optional(item.text()) : std::nullopt});
  }
  return prompts;
}

std::string text_of(std::span<const Token> tokens, const Tokenizer& tokenizer) {
  Detokenizer detokenizer(tokenizer, {.show_control = true});
  std::string text;
  for (const Token token : tokens) {
    text += detokenizer.push(token);
  }
  return text + detokenizer.finish();
}

std::vector<Request> requests_for(ServedModel& model, Completion completion,
                                  std::span<const Prompt> prompts) {
  if (std::ssize(prompts) * completion.choices > max_answers) {
    fail("{} prompts with {} choices each are more than the {} answers that a request may have",
         prompts.size(), completion.choices, max_answers);
  }
  int64_t tokens = 0;
  for (const Prompt& prompt : prompts) {
    tokens += std::ssize(prompt.tokens);
  }
  check_request_size(completion, std::ssize(prompts), tokens);
  std::vector<Request> requests;
  for (const Prompt& prompt : prompts) {
    completion.input = prompt.tokens;
    std::ranges::move(model.prompter().requests_for(completion), std::back_inserter(requests));
  }
  return requests;
}

void add_infill_stops(ServedModel& model, Completion& completion) {
  std::ranges::move(infill_stops(model), std::back_inserter(completion.settings.stop_strings));
}

}  // namespace burro::server::openai
