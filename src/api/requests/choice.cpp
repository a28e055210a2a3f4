#include "api/requests/choice.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/utf8.hpp"

namespace burro {
namespace {

Json chance_json(const TokenChance& chance, const Tokenizer& tokenizer) {
  const std::string bytes = tokenizer.bytes(chance.token);
  return {{"id", chance.token},
          {"token", utf8::repaired(bytes)},
          {"bytes", std::vector<uint8_t>(bytes.begin(), bytes.end())},
          {"logprob", chance.log_probability}};
}

Json message_json(const Choice& choice) {
  Json message{{"role", "assistant"}, {"content", choice.content}};
  if (choice.content.empty() && !choice.tool_calls.empty()) {
    message["content"] = nullptr;
  }
  if (!choice.reasoning.empty()) {
    message["reasoning_content"] = choice.reasoning;
  }
  for (size_t index = 0; index < choice.tool_calls.size(); ++index) {
    const Choice::ToolCall& call = choice.tool_calls[index];
    message["tool_calls"].push_back(
        {{"id", fmt::format("call{:05}", index)},
         {"type", "function"},
         {"function", {{"name", call.name}, {"arguments", call.arguments}}}});
  }
  return message;
}

}  // namespace

void Choice::on_token(const TokenReport& report) {
  (report.is_prompt ? prompt_tokens : tokens).push_back(report);
}

void Choice::on_reply(const ReplyEvent& event) {
  switch (event.kind) {
    case ReplyEvent::Kind::reasoning:
      reasoning += event.text;
      break;
    case ReplyEvent::Kind::content:
      content += event.text;
      break;
    case ReplyEvent::Kind::tool_name:
      tool_calls.push_back({event.text});
      break;
    case ReplyEvent::Kind::tool_arguments:
      tool_calls.at(event.tool_index).arguments += event.text;
      break;
  }
}

const char* Choice::finish_reason() const {
  if (result->reason == StopReason::token_limit || result->reason == StopReason::context_full) {
    return "length";
  }
  return tool_calls.empty() ? "stop" : "tool_calls";
}

Json Choice::to_json(int index, bool is_chat, const Tokenizer& tokenizer) const {
  Json json{{"index", index}};
  json[is_chat ? "message" : "text"] = is_chat ? message_json(*this) : Json(content);
  json["finish_reason"] = finish_reason();
  if (!tokens.empty() && tokens.front().log_probability) {
    json["logprobs"]["content"] = logprobs_json(tokens, tokenizer);
  }
  if (!prompt_tokens.empty()) {
    json["logprobs"]["prompt"] = logprobs_json(prompt_tokens, tokenizer);
  }
  return json;
}

Json logprobs_json(std::span<const TokenReport> reports, const Tokenizer& tokenizer) {
  Json list = Json::array();
  for (const TokenReport& report : reports) {
    Json entry = chance_json({report.token, *report.log_probability}, tokenizer);
    entry["top_logprobs"] = Json::array();
    for (const TokenChance& alternative : report.alternatives) {
      entry["top_logprobs"].push_back(chance_json(alternative, tokenizer));
    }
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace burro
