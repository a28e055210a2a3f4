#include "server/protocols/anthropic/message_writer.hpp"

#include <algorithm>

namespace burro::server::anthropic {

MessageWriter::MessageWriter(Call& call, const std::string& model, int64_t prompt_tokens)
    : call_(call),
      streams_(call.request()["stream"].flag_or(false)),
      thinking_(read_thinking(call.request())),
      prompt_tokens_(prompt_tokens) {
  message_ = {{"id", random_id("msg_")},  {"type", "message"},        {"role", "assistant"},
              {"model", model},           {"content", Json::array()}, {"stop_reason", nullptr},
              {"stop_sequence", nullptr}, {"usage", usage({})}};
  send("message_start", {{"message", message_}});
}

void MessageWriter::add(const GenerationEvent& event) {
  reasoning_.note(event);
  if (const auto* reply = std::get_if<ReplyEvent>(&event.what)) {
    add_reply(*reply);
  } else if (const auto* result = std::get_if<GenerationResult>(&event.what)) {
    finish(*result);
  }
}

void MessageWriter::add_reply(const ReplyEvent& event) {
  switch (event.kind) {
    case Kind::reasoning:
      add_reasoning(event.text);
      break;
    case Kind::content:
      if (open_kind_ != event.kind) {
        begin_block(event.kind, {{"type", "text"}, {"text", ""}});
      }
      extend_block("text_delta", "text", event.text);
      break;
    case Kind::tool_name:
      has_calls_ = true;
      begin_block(event.kind, {{"type", "tool_use"},
                               {"id", random_id("toolu_")},
                               {"name", event.text},
                               {"input", Json::object()}});
      break;
    case Kind::tool_arguments:
      extend_block("input_json_delta", "partial_json", event.text);
      break;
  }
}

void MessageWriter::add_reasoning(const std::string& text) {
  if (thinking_ == Thinking::off) {
    return;
  }
  if (open_kind_ != Kind::reasoning) {
    begin_block(Kind::reasoning, {{"type", "thinking"}, {"thinking", ""}, {"signature", ""}});
  }
  if (thinking_ == Thinking::shown) {
    extend_block("thinking_delta", "thinking", text);
  } else {
    open_text_ += text;
  }
}

void MessageWriter::ping() {
  send("ping", Json::object());
}

void MessageWriter::finish(const GenerationResult& result) {
  const Json stop = describe_stop(result);
  end_block(stop["stop_reason"] != "tool_use");
  message_.update(stop);
  message_["usage"] = usage(result);
  send("message_delta", {{"delta", stop}, {"usage", message_["usage"]}});
  send("message_stop", Json::object());
  if (!streams_) {
    call_.reply(message_);
  }
}

void MessageWriter::begin_block(Kind kind, const Json& block) {
  end_block(false);
  open_kind_ = kind;
  send("content_block_start", {{"index", message_["content"].size()}, {"content_block", block}});
  message_["content"].push_back(block);
}

void MessageWriter::extend_block(const char* delta_type, const char* field,
                                 const std::string& text) {
  open_text_ += text;
  send("content_block_delta", {{"index", message_["content"].size() - 1},
                               {"delta", {{"type", delta_type}, {field, text}}}});
}

void MessageWriter::end_block(bool is_cut_off) {
  if (!open_kind_) {
    return;
  }
  Json& block = message_["content"].back();
  if (open_kind_ == Kind::content) {
    block["text"] = open_text_;
  } else if (open_kind_ == Kind::reasoning) {
    const std::string signature = signature_for(open_text_, thinking_);
    block["thinking"] = thinking_ == Thinking::shown ? open_text_ : "";
    block["signature"] = signature;
    extend_block("signature_delta", "signature", signature);
  } else if (Json input = Json::parse(open_text_, nullptr, false); input.is_object()) {
    block["input"] = std::move(input);
  }
  // An agent may run a call as soon as its block stops, and the input of a cut one still parses.
  if (!is_cut_off || open_kind_ != Kind::tool_name) {
    send("content_block_stop", {{"index", message_["content"].size() - 1}});
  }
  open_kind_.reset();
  open_text_.clear();
}

Json MessageWriter::describe_stop(const GenerationResult& result) const {
  Json stop{{"stop_reason", has_calls_ ? "tool_use" : "end_turn"}, {"stop_sequence", nullptr}};
  const Json& asked = call_.request()["stop_sequences"].value;
  if (result.reason == StopReason::token_limit) {
    stop["stop_reason"] = "max_tokens";
  } else if (result.reason == StopReason::context_full) {
    stop["stop_reason"] = "model_context_window_exceeded";
  } else if (result.reason == StopReason::stop_string &&
             std::find(asked.begin(), asked.end(), result.stop_string) != asked.end()) {
    stop = {{"stop_reason", "stop_sequence"}, {"stop_sequence", result.stop_string}};
  }
  return stop;
}

// Clients add up the three kinds of input.
Json MessageWriter::usage(const GenerationResult& result) const {
  return {{"input_tokens", prompt_tokens_ - result.reused_tokens},
          {"cache_creation_input_tokens", 0},
          {"cache_read_input_tokens", result.reused_tokens},
          {"output_tokens", result.generated_tokens},
          {"output_tokens_details", {{"thinking_tokens", reasoning_.tokens()}}}};
}

void MessageWriter::send(const char* type, const Json& fields) {
  if (streams_) {
    Json event{{"type", type}};
    event.update(fields);
    call_.send_event(event, type);
  }
}

}  // namespace burro::server::anthropic
