#include "server/protocols/responses/response_writer.hpp"

#include "server/protocols/responses/request.hpp"

namespace burro::server::responses {
namespace {

// The request's settings, which a response repeats, with their values if it has none.
Json repeated_settings(const JsonField& request) {
  Json settings{{"instructions", nullptr},
                {"max_output_tokens", nullptr},
                {"metadata", Json::object()},
                {"parallel_tool_calls", true},
                {"reasoning", nullptr},
                {"temperature", nullptr},
                {"text", {{"format", {{"type", "text"}}}}},
                {"tool_choice", "auto"},
                {"tools", Json::array()},
                {"top_p", nullptr}};
  for (const auto& setting : settings.items()) {
    if (const JsonField given = request[setting.key()]) {
      setting.value() = given.value;
    }
  }
  return settings;
}

// Codex compacts its conversation on the first, and tries again on all but the last.
const char* error_code(const Failure& failure) {
  if (failure.is_overflow()) {
    return "context_length_exceeded";
  }
  if (failure.status == 429) {
    return "rate_limit_exceeded";
  }
  return failure.status >= 500 ? "server_error" : "invalid_prompt";
}

}  // namespace

ResponseWriter::ResponseWriter(Call& call, const std::string& model, const Tools& tools)
    : call_(call), tools_(tools), streams_(call.request()["stream"].flag_or(false)) {
  response_ = {{"id", random_id("resp_")},
               {"object", "response"},
               {"created_at", unix_seconds()},
               {"completed_at", nullptr},
               {"model", model},
               {"status", "in_progress"},
               {"error", nullptr},
               {"incomplete_details", nullptr},
               {"output", Json::array()},
               {"usage", nullptr},
               {"store", false},
               {"background", false},
               {"previous_response_id", nullptr},
               {"truncation", "disabled"}};
  response_.update(repeated_settings(call.request()));
}

void ResponseWriter::begin() {
  if (streams_) {
    // Codex reports a failure only once the connection has ended.
    call_.exchange.set_header("Connection", "close");
  }
  send("response.created", {{"response", response_}});
  heartbeat();
}

void ResponseWriter::add(const GenerationEvent& event) {
  reasoning_.note(event);
  if (const auto* reply = std::get_if<ReplyEvent>(&event.what)) {
    add_reply(*reply);
  } else if (const auto* result = std::get_if<GenerationResult>(&event.what)) {
    result_ = *result;
  }
}

// A client may take this response in place of the one that it has gathered.
void ResponseWriter::heartbeat() {
  if (open_kind_ && open_kind_ != Item::custom_call) {
    fill_item();
  }
  send("response.in_progress", {{"response", response_}});
}

void ResponseWriter::finish(int64_t prompt_tokens) {
  const bool is_cut_off =
      !is_prewarming(call_.request()) &&
      (result_.reason == StopReason::token_limit || result_.reason == StopReason::context_full);
  end_item(is_cut_off);
  response_["status"] = is_cut_off ? "incomplete" : "completed";
  if (is_cut_off) {
    response_["incomplete_details"]["reason"] = "max_output_tokens";
  } else {
    response_["completed_at"] = unix_seconds();
  }
  response_["usage"] = {{"input_tokens", prompt_tokens},
                        {"input_tokens_details",
                         {{"cached_tokens", result_.reused_tokens}, {"cache_write_tokens", 0}}},
                        {"output_tokens", result_.generated_tokens},
                        {"output_tokens_details", {{"reasoning_tokens", reasoning_.tokens()}}},
                        {"total_tokens", prompt_tokens + result_.generated_tokens}};
  send(is_cut_off ? "response.incomplete" : "response.completed", {{"response", response_}});
  if (!streams_) {
    call_.reply(response_);
  }
}

// The official client raises on the first event, and Codex reads the second.
void ResponseWriter::report(const Failure& failure) {
  if (events_sent_ == 0) {
    begin();
  }
  const Json error{{"code", error_code(failure)}, {"message", failure.message}};
  Json fields = error;
  fields["param"] = nullptr;
  fields["error"] = error;
  send("error", fields);
  if (open_kind_) {
    fill_item();
    item()["status"] = "incomplete";
  }
  response_["status"] = "failed";
  response_["error"] = error;
  send("response.failed", {{"response", response_}});
}

void ResponseWriter::add_reply(const ReplyEvent& event) {
  switch (event.kind) {
    case ReplyEvent::Kind::reasoning:
      add_text(Item::reasoning, event.text);
      break;
    case ReplyEvent::Kind::content:
      add_text(Item::message, event.text);
      break;
    case ReplyEvent::Kind::tool_name:
      begin_call(event.text);
      break;
    case ReplyEvent::Kind::tool_arguments:
      open_text_ += event.text;
      if (open_kind_ == Item::function_call) {
        send_about_item("response.function_call_arguments.delta", {{"delta", event.text}});
      }
      break;
  }
}

void ResponseWriter::add_text(Item kind, const std::string& text) {
  const bool is_message = kind == Item::message;
  if (open_kind_ != kind) {
    Json added =
        is_message
            ? Json{{"id", random_id("msg_")}, {"type", "message"}, {"role", "assistant"}}
            : Json{{"id", random_id("rs_")}, {"type", "reasoning"}, {"summary", Json::array()}};
    added["content"] = Json::array();
    begin_item(kind, added);
    send_about_item("response.content_part.added", {{"part", text_part()}});
  }
  open_text_ += text;
  send_about_item(is_message ? "response.output_text.delta" : "response.reasoning_text.delta",
                  {{"delta", text}});
}

void ResponseWriter::begin_call(const std::string& function) {
  const Tools::Original& tool = tools_.original(function);
  Json added{{"id", random_id(tool.is_custom ? "ctc_" : "fc_")},
             {"type", tool.is_custom ? "custom_tool_call" : "function_call"},
             {"call_id", random_id("call_")},
             {"name", tool.name},
             {tool.is_custom ? "input" : "arguments", ""}};
  if (!tool.space.empty()) {
    added["namespace"] = tool.space;
  }
  begin_item(tool.is_custom ? Item::custom_call : Item::function_call, added);
}

void ResponseWriter::begin_item(Item kind, const Json& added) {
  end_item(false);
  open_kind_ = kind;
  const size_t index = response_["output"].size();
  response_["output"].push_back(added);
  item()["status"] = "in_progress";
  send("response.output_item.added", {{"output_index", index}, {"item", item()}});
}

void ResponseWriter::end_item(bool is_cut_off) {
  if (!open_kind_) {
    return;
  }
  fill_item();
  if (open_kind_ == Item::custom_call) {
    send_about_item("response.custom_tool_call_input.delta", {{"delta", item()["input"]}});
  }
  item()["status"] = is_cut_off ? "incomplete" : "completed";
  // Codex runs a call as soon as it is done, and the arguments of a cut one still parse.
  if (!is_cut_off || !item().contains("call_id")) {
    announce_end_of_item();
  }
  open_kind_.reset();
  open_text_.clear();
}

void ResponseWriter::fill_item() {
  if (open_kind_ == Item::function_call) {
    item()["arguments"] = open_text_;
  } else if (open_kind_ == Item::custom_call) {
    item()["input"] = custom_input(open_text_);
  } else {
    item()["content"] = Json::array({text_part()});
  }
}

void ResponseWriter::announce_end_of_item() {
  if (open_kind_ == Item::function_call) {
    send_about_item("response.function_call_arguments.done",
                    {{"name", item()["name"]}, {"arguments", open_text_}});
  } else if (open_kind_ == Item::custom_call) {
    send_about_item("response.custom_tool_call_input.done", {{"input", item()["input"]}});
  } else {
    const bool is_message = open_kind_ == Item::message;
    send_about_item(is_message ? "response.output_text.done" : "response.reasoning_text.done",
                    {{"text", open_text_}});
    send_about_item("response.content_part.done", {{"part", text_part()}});
  }
  send("response.output_item.done",
       {{"output_index", response_["output"].size() - 1}, {"item", item()}});
}

Json ResponseWriter::text_part() const {
  if (open_kind_ == Item::reasoning) {
    return {{"type", "reasoning_text"}, {"text", open_text_}};
  }
  return {{"type", "output_text"},
          {"text", open_text_},
          {"annotations", Json::array()},
          {"logprobs", Json::array()}};
}

void ResponseWriter::send_about_item(const std::string& type, const Json& fields) {
  Json event{{"item_id", item()["id"]}, {"output_index", response_["output"].size() - 1}};
  if (item().contains("content")) {
    event["content_index"] = 0;
  }
  if (type.starts_with("response.output_text.")) {
    event["logprobs"] = Json::array();
  }
  event.update(fields);
  send(type, event);
}

void ResponseWriter::send(const std::string& type, const Json& fields) {
  if (streams_) {
    Json event{{"type", type}, {"sequence_number", events_sent_++}};
    event.update(fields);
    call_.send_event(event, type);
  }
}

}  // namespace burro::server::responses
