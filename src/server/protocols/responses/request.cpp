#include "server/protocols/responses/request.hpp"

#include <algorithm>

#include "api/requests/completion_json.hpp"
#include "base/error.hpp"
#include "base/escapes.hpp"

namespace burro::server::responses {
namespace {

// They mean the same in chat completions.
constexpr const char* shared_fields[] = {"temperature",
                                         "top_p",
                                         "parallel_tool_calls",
                                         "top_k",
                                         "min_p",
                                         "seed",
                                         "presence_penalty",
                                         "frequency_penalty",
                                         "reasoning_budget",
                                         "repeat_penalty",
                                         "moderation",
                                         "chat_template_kwargs"};

std::string text_of_part(const JsonField& part) {
  const std::string type = part["type"].text();
  if (type == "refusal") {
    return part["refusal"].text();
  }
  if (!type.ends_with("text")) {
    fail(R"("{}" is of type "{}", but this server reads only text)", part.name, on_one_line(type));
  }
  return part["text"].text();
}

// `content` is a string or a list of parts.
void add_text(Json& message, const JsonField& content) {
  const auto add = [&](const std::string& text) {
    message["content"].push_back({{"type", "text"}, {"text", text}});
  };
  if (content.value.is_string()) {
    add(content.text());
    return;
  }
  if (!content.value.is_array()) {
    content.refuse("a string or a list of parts");
  }
  for (const JsonField& part : content.items()) {
    add(text_of_part(part));
  }
}

// Neighbouring items of one role, such as reasoning, text and calls, are one turn.
Json& turn_of(Json& messages, const std::string& role) {
  if (messages.empty() || messages.back()["role"] != role) {
    messages.push_back({{"role", role}, {"content", Json::array()}});
  }
  return messages.back();
}

void add_message(Json& messages, const JsonField& item) {
  const std::string role = item["role"].text();
  if (role != "user" && role != "assistant" && role != "system" && role != "developer") {
    item["role"].refuse(R"("user", "assistant", "system" or "developer")");
  }
  add_text(turn_of(messages, role == "developer" ? "system" : role), item["content"]);
}

void add_reasoning(Json& messages, const JsonField& item) {
  const JsonField parts = item["content"].value.empty() ? item["summary"] : item["content"];
  for (const JsonField& part : parts.items()) {
    Json& turn = turn_of(messages, "assistant");
    turn["reasoning_content"] = turn.value("reasoning_content", "") + part["text"].text();
  }
}

void add_call(Json& messages, const JsonField& item, const Json& arguments) {
  turn_of(messages, "assistant")["tool_calls"].push_back(
      {{"id", item["call_id"].text()},
       {"type", "function"},
       {"function", {{"name", function_name(item)}, {"arguments", arguments}}}});
}

void add_result(Json& messages, const JsonField& item) {
  messages.push_back(
      {{"role", "tool"}, {"tool_call_id", item["call_id"].text()}, {"content", Json::array()}});
  add_text(messages.back(), item["output"]);
}

void add_item(Json& messages, const JsonField& item) {
  const std::string type = item["type"].text_or("message");
  if (type == "message") {
    add_message(messages, item);
  } else if (type == "reasoning") {
    add_reasoning(messages, item);
  } else if (type == "function_call") {
    add_call(messages, item, item["arguments"].value);
  } else if (type == "custom_tool_call") {
    add_call(messages, item, custom_arguments(item["input"].text()));
  } else if (type == "function_call_output" || type == "custom_tool_call_output") {
    add_result(messages, item);
  } else if (type != "additional_tools") {
    fail(R"("{}" is of type "{}"; send messages, reasoning, calls and their outputs in full)",
         item.name, on_one_line(type));
  }
}

Json read_messages(const JsonField& request) {
  Json messages = Json::array();
  if (const JsonField instructions = request["instructions"]; !instructions.text_or("").empty()) {
    add_text(turn_of(messages, "system"), instructions);
  }
  const JsonField input = request["input"];
  if (!input.value.is_array()) {
    add_text(turn_of(messages, "user"), input);
    return messages;
  }
  for (const JsonField& item : input.items()) {
    add_item(messages, item);
  }
  return messages;
}

bool names_a_tool(const JsonField& reference) {
  return reference["type"].value == "function" || reference["type"].value == "custom";
}

Json named_function(const JsonField& reference) {
  return {{"type", "function"}, {"function", {{"name", function_name(reference)}}}};
}

Json allowed_tools(const JsonField& choice) {
  Json allowed{{"mode", choice["mode"].text()}, {"tools", Json::array()}};
  for (const JsonField& tool : choice["tools"].items()) {
    if (!names_a_tool(tool)) {
      tool.refuse("a function or a custom tool");
    }
    allowed["tools"].push_back(named_function(tool));
  }
  return {{"type", "allowed_tools"}, {"allowed_tools", allowed}};
}

Json tool_choice(const JsonField& choice) {
  if (names_a_tool(choice)) {
    return named_function(choice);
  }
  if (choice["type"].value == "allowed_tools") {
    return allowed_tools(choice);
  }
  if (choice && choice.value != "auto" && choice.value != "none" && choice.value != "required") {
    choice.refuse(R"("auto", "none", "required", "allowed_tools", or a tool by its "name")");
  }
  return choice.value;
}

void add_format(Json& chat, const JsonField& format) {
  const std::string type = format["type"].text();
  if (type == "json_schema" && format["schema"]) {
    chat["response_format"] = {{"type", type}, {"json_schema", format.value}};
  } else if (type == "json_object" || type == "text") {
    chat["response_format"]["type"] = type;
  } else {
    format.refuse(R"(of type "text", "json_object", or "json_schema" with a "schema")");
  }
}

void refuse_logprobs(const JsonField& request) {
  const Json& included = request["include"].value;
  const JsonField count = request["top_logprobs"];
  if ((count && count.value != 0) ||
      std::count(included.begin(), included.end(), "message.output_text.logprobs") > 0) {
    fail("a response has no logprobs; ask /v1/chat/completions for them");
  }
}

}  // namespace

void check_is_stateless(const JsonField& request) {
  for (const char* name : {"previous_response_id", "conversation", "prompt", "background"}) {
    if (request[name] && request[name].value != false) {
      fail(R"("{}" is not supported, since nothing is stored; send all earlier items in "input")",
           name);
    }
  }
}

bool is_prewarming(const JsonField& request) {
  return request["prompt_cache_options"]["prewarm"].flag_or(false);
}

void read_request(const JsonField& request, const Tools& tools, Completion& completion) {
  refuse_logprobs(request);
  Json chat{{"messages", read_messages(request)},
            {"tools", tools.functions()},
            {"tool_choice", tool_choice(request["tool_choice"])},
            {"reasoning_effort", request["reasoning"]["effort"].value}};
  for (const char* name : shared_fields) {
    chat[name] = request[name].value;
  }
  if (const JsonField limit = request["max_output_tokens"]) {
    chat["max_tokens"] = limit.integer(0, INT32_MAX);
  }
  if (is_prewarming(request)) {
    chat["max_tokens"] = 0;
  }
  if (const JsonField format = request["text"]["format"]) {
    add_format(chat, format);
  }
  read_completion(chat, completion, UnknownFields::ignore);
}

}  // namespace burro::server::responses
