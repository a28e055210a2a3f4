#include "server/protocols/anthropic/request.hpp"

#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "base/error.hpp"
#include "base/escapes.hpp"
#include "server/protocols/anthropic/thinking.hpp"

namespace burro::server::anthropic {
namespace {

Json text_part(const std::string& text) {
  return {{"type", "text"}, {"text", text}};
}

void add_text(Json& parts, const JsonField& content);

// What it says of itself goes before its text.
void add_source(Json& parts, const JsonField& block, const JsonField& text) {
  if (const JsonField citations = block["citations"]["enabled"]; citations.flag_or(false)) {
    citations.refuse("false, since this server makes no citations");
  }
  for (const char* name : {"title", "source", "context"}) {
    if (block[name].value.is_string()) {
      parts.push_back(text_part(block[name].text()));
    }
  }
  add_text(parts, text);
}

void add_text_of_block(Json& parts, const JsonField& block) {
  const std::string type = block["type"].text();
  const JsonField source = block["source"];
  if (type == "text") {
    parts.push_back(text_part(block["text"].text()));
  } else if (type == "document" && source["type"].value == "text") {
    add_source(parts, block, source["data"]);
  } else if (type == "document" && source["type"].value == "content") {
    add_source(parts, block, source["content"]);
  } else if (type == "search_result") {
    add_source(parts, block, block["content"]);
  } else if (type == "tool_reference") {
    // No tool is deferred, so the model has its description already.
    parts.push_back(text_part(fmt::format("The tool {} is ready.", block["tool_name"].text())));
  } else {
    fail(R"("{}" is of type "{}", but this server reads only text)", block.name, on_one_line(type));
  }
}

// From a string or a list of blocks.
void add_text(Json& parts, const JsonField& content) {
  if (content.value.is_string()) {
    parts.push_back(text_part(content.text()));
    return;
  }
  for (const JsonField& block : content.items()) {
    add_text_of_block(parts, block);
  }
}

// Neighbours of one role are one turn.
Json& turn_of(Json& messages, const std::string& role) {
  if (messages.empty() || messages.back()["role"] != role) {
    messages.push_back({{"role", role}, {"content", Json::array()}});
  }
  return messages.back();
}

Json tool_call(const JsonField& block) {
  return {{"id", block["id"].text()},
          {"type", "function"},
          {"function", {{"name", block["name"].text()}, {"arguments", block["input"].value}}}};
}

Json tool_result(const JsonField& block) {
  const std::string status = block["status"].text_or("completed");
  if (status != "completed" && status != "failed") {
    block["status"].refuse(R"("completed" or "failed")");
  }
  Json parts = Json::array();
  if (block["is_error"].flag_or(status == "failed")) {
    parts.push_back(text_part("The tool failed."));
  }
  add_text(parts, block["content"]);
  return {{"role", "tool"}, {"tool_call_id", block["tool_use_id"].text()}, {"content", parts}};
}

void add_block(Json& messages, const std::string& role, const JsonField& block) {
  const std::string type = block["type"].text();
  if (type == "tool_result") {
    messages.push_back(tool_result(block));
  } else if (type == "tool_use") {
    turn_of(messages, role)["tool_calls"].push_back(tool_call(block));
  } else if (type == "thinking") {
    Json& turn = turn_of(messages, role);
    turn["reasoning_content"] = turn.value("reasoning_content", "") + reasoning_in(block);
  } else if (type != "redacted_thinking") {
    add_text_of_block(turn_of(messages, role)["content"], block);
  }
}

void add_message(Json& messages, const JsonField& message) {
  const std::string role = message["role"].text();
  if (role != "user" && role != "assistant" && role != "system") {
    message["role"].refuse(R"("user", "assistant" or "system")");
  }
  const JsonField content = message["content"];
  if (content.value.is_string()) {
    turn_of(messages, role)["content"].push_back(text_part(content.text()));
    return;
  }
  if (!content.value.is_array()) {
    content.refuse("a string or a list of blocks");
  }
  for (const JsonField& block : content.items()) {
    add_block(messages, role, block);
  }
}

Json read_messages(const JsonField& request) {
  Json messages = Json::array();
  if (const JsonField system = request["system"]; !system.value.empty()) {
    add_text(turn_of(messages, "system")["content"], system);
  }
  const std::vector<JsonField> given = request["messages"].items();
  if (given.empty()) {
    request["messages"].refuse("a list of at least one message");
  }
  for (const JsonField& message : given) {
    add_message(messages, message);
  }
  return messages;
}

// A last message of the assistant's is the beginning of the reply.
std::string take_prefill(Json& messages) {
  if (messages.empty() || messages.back()["role"] != "assistant") {
    return "";
  }
  Json& last = messages.back();
  if (last.contains("tool_calls") || last.contains("reasoning_content")) {
    fail("a last message of the assistant's begins the reply, so it can hold only text");
  }
  std::string text;
  for (const Json& part : last["content"]) {
    text += part["text"].get<std::string>();
  }
  messages.erase(messages.size() - 1);
  return text;
}

Json function_tool(const JsonField& tool) {
  if (const std::string type = tool["type"].text_or("custom"); type != "custom") {
    fail(R"("{}" is Anthropic's own tool "{}"; give a tool with an "input_schema" in its place)",
         tool.name, on_one_line(type));
  }
  const JsonField schema = tool["input_schema"];
  if (!schema.value.is_object()) {
    schema.refuse("a JSON schema");
  }
  std::string description = tool["description"].text_or("");
  for (const JsonField& example : tool["input_examples"].items()) {
    description += "\nExample input: " + to_text(example.value);
  }
  Json function{
      {"name", tool["name"].text()}, {"description", description}, {"parameters", schema.value}};
  if (tool["strict"].flag_or(false)) {
    function["strict"] = true;
  }
  return {{"type", "function"}, {"function", function}};
}

void add_tool_choice(Json& chat, const JsonField& choice) {
  const std::string type = choice["type"].text();
  if (type == "tool") {
    chat["tool_choice"] = {{"type", "function"}, {"function", {{"name", choice["name"].text()}}}};
  } else if (type == "auto" || type == "any" || type == "none") {
    chat["tool_choice"] = type == "any" ? "required" : type;
  } else {
    choice["type"].refuse(R"("auto", "any", "tool" or "none")");
  }
  chat["parallel_tool_calls"] = !choice["disable_parallel_tool_use"].flag_or(false);
}

void add_format(Json& chat, const JsonField& format) {
  if (format["type"].value != "json_schema" || !format["schema"]) {
    format.refuse(R"(of type "json_schema", with a "schema")");
  }
  chat["json_schema"] = format["schema"].value;
}

// Each needs something that only Anthropic's servers hold or run.
void refuse_hosted_features(const JsonField& request) {
  if (!request["mcp_servers"].items().empty()) {
    fail(R"("mcp_servers" is not supported; give their tools in "tools")");
  }
  for (const JsonField& field :
       {request["container"], request["compaction"], request["thread"]["previous_message_id"]}) {
    if (field) {
      field.refuse(R"(left out: nothing is stored or summarized, so send all "messages")");
    }
  }
}

}  // namespace

void read_request(const JsonField& request, Completion& completion) {
  refuse_hosted_features(request);
  Json chat{{"messages", read_messages(request)}};
  completion.reply_start = take_prefill(chat["messages"]);
  for (const char* name : {"max_tokens", "temperature", "top_p", "top_k", "seed"}) {
    chat[name] = request[name].value;
  }
  for (const JsonField& stop : request["stop_sequences"].items()) {
    chat["stop"].push_back(stop.text());
  }
  for (const JsonField& tool : request["tools"].items()) {
    chat["tools"].push_back(function_tool(tool));
  }
  if (const JsonField choice = request["tool_choice"]) {
    add_tool_choice(chat, choice);
  }
  for (const JsonField& format : {request["output_format"], request["output_config"]["format"]}) {
    if (format) {
      add_format(chat, format);
    }
  }
  chat["thinking"] =
      read_thinking(request) == Thinking::off ? Json(false) : request["thinking"].value;
  chat["reasoning_effort"] = request["output_config"]["effort"].value;
  read_completion(chat, completion, UnknownFields::ignore);
}

}  // namespace burro::server::anthropic
