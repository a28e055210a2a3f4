#include "server/protocols/openai/chat.hpp"

#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "server/protocols/openai/handlers.hpp"
#include "server/protocols/openai/response.hpp"

namespace burro::server::openai {
namespace {

// Mistral's templates take no other length.
std::string new_call_id() {
  return random_id("", 9);
}

void add_event(const ReplyEvent& event, const std::string& reasoning_field, Json& delta) {
  switch (event.kind) {
    case ReplyEvent::Kind::reasoning:
      delta[reasoning_field] = event.text;
      break;
    case ReplyEvent::Kind::content:
      delta["content"] = event.text;
      break;
    case ReplyEvent::Kind::tool_name:
      delta["tool_calls"].push_back({{"index", event.tool_index},
                                     {"id", new_call_id()},
                                     {"type", "function"},
                                     {"function", {{"name", event.text}, {"arguments", ""}}}});
      break;
    case ReplyEvent::Kind::tool_arguments:
      delta["tool_calls"].push_back(
          {{"index", event.tool_index}, {"function", {{"arguments", event.text}}}});
      break;
  }
}

class ChatWriter final : public ChoiceWriter {
 public:
  ChatWriter(ServedModel& model, int64_t choices)
      : tokenizer_(model.tokenizer()),
        reasoning_field_(model.defaults().reasoning_field),
        has_begun_(choices) {}

  Names names() const override { return {"chatcmpl-", "chat.completion", "chat.completion.chunk"}; }

  Json whole(int index, const Choice& choice) override {
    Json json = choice.to_json(index, true, tokenizer_);
    if (json["message"].erase("reasoning_content") > 0) {
      json["message"][reasoning_field_] = choice.reasoning;
    }
    json["message"]["refusal"] = nullptr;
    if (!choice.tool_calls.empty()) {
      for (Json& call : json["message"]["tool_calls"]) {
        call["id"] = new_call_id();
      }
    }
    json["logprobs"] = logprobs(choice);
    return json;
  }

  Json piece(int index, const Choice& choice, const ReplyEvent* event) override {
    Json delta = Json::object();
    if (!has_begun_[index]) {
      has_begun_[index] = true;
      delta = {{"role", "assistant"}, {"content", nullptr}, {"refusal", nullptr}};
    }
    if (event != nullptr) {
      add_event(*event, reasoning_field_, delta);
    }
    return {{"index", index}, {"delta", std::move(delta)}, {"logprobs", logprobs(choice)}};
  }

 private:
  // The token that ends the turn is no part of the message.
  Json logprobs(const Choice& choice) const {
    std::span<const TokenReport> tokens = choice.tokens;
    if (!tokens.empty() && tokenizer_.ends_generation(tokens.back().token)) {
      tokens = tokens.first(tokens.size() - 1);
    }
    Json json;
    if (!tokens.empty() && tokens.front().log_probability) {
      json["content"] = logprobs_json(tokens, tokenizer_);
      json["refusal"] = nullptr;
    }
    if (!choice.prompt_tokens.empty()) {
      json["prompt"] = logprobs_json(choice.prompt_tokens, tokenizer_);
    }
    return json;
  }

  Tokenizer tokenizer_;
  std::string reasoning_field_;
  std::vector<bool> has_begun_;
};

}  // namespace

Completion read_chat_request(const JsonField& request, ServedModel& model) {
  if (!request["messages"]) {
    request["messages"].refuse("a list of messages");
  }
  Completion completion = model.default_completion();
  read_completion(request.value, completion, UnknownFields::ignore);
  return completion;
}

void tell_input_tokens(Call& call, ServedModel& model, const Completion& completion) {
  call.reply({{"object", "response.input_tokens"},
              {"input_tokens", model.prompter().requests_for(completion).front().prompt.size()}});
}

void count_chat_tokens(Call& call) {
  const auto model = call.service.open(call.request()["model"].text_or(""));
  tell_input_tokens(call, *model, read_chat_request(call.request(), *model));
}

void chat(Call& call) {
  const auto model = call.service.open(call.request()["model"].text_or(""));
  const Completion completion = read_chat_request(call.request(), *model);
  ChatWriter writer(*model, completion.choices);
  respond(call, model, model->prompter().requests_for(completion), completion.choices, writer);
}

}  // namespace burro::server::openai
