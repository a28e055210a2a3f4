#include "server/protocols/ollama/request.hpp"

#include <nlohmann/json.hpp>

#include "api/requests/completion_json.hpp"
#include "api/service/infill.hpp"
#include "base/error.hpp"
#include "base/letters.hpp"

namespace burro::server::ollama {
namespace {

// They mean the same to `read_completion`, which refuses the last three unless they are off. The
// other options, such as num_ctx and num_gpu, say how to run a model and never change an answer.
constexpr const char* shared_options[] = {"temperature",
                                          "top_k",
                                          "top_p",
                                          "min_p",
                                          "seed",
                                          "stop",
                                          "presence_penalty",
                                          "frequency_penalty",
                                          "repeat_penalty",
                                          "repeat_last_n",
                                          "mirostat",
                                          "typical_p",
                                          "tfs_z"};

void refuse_images(const JsonField& images) {
  if (!images.value.empty()) {
    fail(R"("{}" is not supported; this server reads only text)", images.name);
  }
}

void add_format(Json& fields, const JsonField& format) {
  if (format.value.is_object()) {
    fields["json_schema"] = format.value;
  } else if (format.value == "json") {
    fields["response_format"]["type"] = "json_object";
  } else if (format && format.value != Json("")) {
    format.refuse(R"("json" or a JSON schema)");
  }
}

// All but the input, under the names of OpenAI's completions.
Json read_settings(const JsonField& request) {
  const JsonField options = request["options"];
  if (options && !options.value.is_object()) {
    options.refuse("an object");
  }
  if (const JsonField field = request["_debug_render_only"]; field.flag_or(false)) {
    field.refuse("left out; /apply-template shows a prompt");
  }
  Json fields = Json::object();
  for (const char* name : shared_options) {
    fields[name] = options[name].value;
  }
  if (const JsonField limit = options["num_predict"]) {
    const int64_t count = limit.integer(INT32_MIN, INT32_MAX);
    fields["max_tokens"] = count > 0 ? count : -1;
  }
  if (request["logprobs"].flag_or(false)) {
    fields["logprobs"] = true;
    fields["top_logprobs"] = request["top_logprobs"].value;
  }
  fields["think"] = request["think"].value;
  add_format(fields, request["format"]);
  return fields;
}

Json read_message(const JsonField& given) {
  refuse_images(given["images"]);
  Json message{{"role", in_lower_case(given["role"].text())},
               {"content", given["content"].text_or("")},
               {"reasoning_content", given["thinking"].text_or("")}};
  if (const std::string id = given["tool_call_id"].text_or(""); !id.empty()) {
    message["tool_call_id"] = id;
  }
  if (const std::string name = given["tool_name"].text_or(""); !name.empty()) {
    message["name"] = name;
  }
  for (const JsonField& call : given["tool_calls"].items()) {
    const JsonField function = call["function"];
    message["tool_calls"].push_back(
        {{"id", call["id"].value},
         {"type", "function"},
         {"function",
          {{"name", function["name"].text()}, {"arguments", function["arguments"].value}}}});
  }
  return message;
}

// A last message of the assistant's, if it is only text, is the beginning of the reply.
std::string take_prefill(Json& messages) {
  Json& last = messages.back();
  if (messages.size() == 1 || last["role"] != "assistant" || last.contains("tool_calls")) {
    return "";
  }
  std::string text = last["content"].get<std::string>();
  messages.erase(messages.size() - 1);
  return text;
}

Json single_turn(const JsonField& request) {
  Json messages = Json::array();
  if (const std::string system = request["system"].text_or(""); !system.empty()) {
    messages.push_back({{"role", "system"}, {"content", system}});
  }
  messages.push_back({{"role", "user"}, {"content", request["prompt"].text()}});
  return messages;
}

// "context" holds the tokens of the earlier exchanges.
std::vector<Token> read_context(const JsonField& field) {
  std::vector<Token> tokens;
  for (const JsonField& item : field.items()) {
    tokens.push_back(static_cast<Token>(item.integer(0, INT32_MAX)));
  }
  return tokens;
}

void put_after(const std::vector<Token>& context, const Tokenizer& tokenizer, Request& request) {
  std::vector<Token>& prompt = request.prompt;
  if (context.empty() || prompt.empty()) {
    return;
  }
  if (prompt.front() == tokenizer.bos() && tokenizer.adds_bos()) {
    prompt.erase(prompt.begin());
  }
  prompt.insert(prompt.begin(), context.begin(), context.end());
  request.boundaries.clear();
}

}  // namespace

std::vector<Request> read_chat_request(const JsonField& request, ServedModel& model) {
  Json fields = read_settings(request);
  fields["tools"] = request["tools"].value;
  for (const JsonField& message : request["messages"].items()) {
    fields["messages"].push_back(read_message(message));
  }
  Completion completion = model.default_completion();
  completion.reply_start = take_prefill(fields["messages"]);
  shorten_penalty_window(request["options"], completion);
  read_completion(fields, completion, UnknownFields::ignore);
  return model.prompter().requests_for(completion);
}

std::vector<Request> read_generate_request(const JsonField& request, ServedModel& model) {
  refuse_images(request["images"]);
  if (!request["template"].text_or("").empty()) {
    fail(R"("template" is not supported; send the finished prompt with "raw": true)");
  }
  const std::vector<Token> context = read_context(request["context"]);
  const bool has_system = !request["system"].text_or("").empty();
  const bool is_raw = request["raw"].flag_or(false);
  if (is_raw && (has_system || !context.empty())) {
    fail(R"(a "raw" prompt cannot have "system" or "context")");
  }
  Json fields = read_settings(request);
  const std::string suffix = request["suffix"].text_or("");
  if (!suffix.empty()) {
    fields["prompt"] = infill_prompt(model, request["prompt"].text_or(""), suffix);
  } else if (is_raw || (!model.prompter().has_template() && !has_system)) {
    fields["prompt"] = request["prompt"].text();
  } else {
    fields["messages"] = single_turn(request);
  }
  Completion completion = model.default_completion();
  shorten_penalty_window(request["options"], completion);
  read_completion(fields, completion, UnknownFields::ignore);
  if (!suffix.empty()) {
    const std::vector<std::string> more = infill_stops(model);
    std::vector<std::string>& stops = completion.settings.stop_strings;
    stops.insert(stops.end(), more.begin(), more.end());
  }
  std::vector<Request> requests = model.prompter().requests_for(completion);
  put_after(context, model.tokenizer(), requests.front());
  return requests;
}

}  // namespace burro::server::ollama
