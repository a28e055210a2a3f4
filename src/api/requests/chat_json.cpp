#include "api/requests/chat_json.hpp"

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/escapes.hpp"
#include "base/hash.hpp"

namespace burro {
namespace {

// Mistral's templates refuse any other.
constexpr size_t call_id_length = 9;

constexpr std::string_view blanks = " \t\r\n";

void append(std::string& text, std::string_view separator, std::string_view more) {
  text += text.empty() || more.empty() ? "" : separator;
  text += more;
}

// Claude Code opens its system prompt with pairs of "key=value;" that change with each request.
std::string_view without_billing_block(std::string_view text) {
  constexpr std::string_view opening = "x-anthropic-billing-header:";
  if (!text.starts_with(opening)) {
    return text;
  }
  text.remove_prefix(opening.size());
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    const size_t end = std::min(text.find_first_of("; \t\r\n"), text.size());
    if (text.substr(0, end).find('=') == std::string_view::npos) {
      return text;
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

struct Content {
  std::string text;
  std::string reasoning;
};

Content read_content(const JsonField& field, bool is_system) {
  Content content;
  const auto add_text = [&](const std::string& text) {
    append(content.text, "\n", is_system ? without_billing_block(text) : text);
  };
  if (field.value.is_string()) {
    add_text(field.text());
    return content;
  }
  if (field && !field.value.is_array()) {
    field.refuse("a string or a list of parts");
  }
  for (const JsonField& part : field.items()) {
    const std::string type = part["type"].text_or("text");
    if (type == "text" || type == "input_text" || type == "output_text") {
      add_text((part.value.is_string() ? part : part["text"]).text());
    } else if (type == "refusal") {
      add_text(part[type].text());
    } else if (type == "thinking" || type == "reasoning") {
      append(content.reasoning, "\n", (part[type] ? part[type] : part["text"]).text_or(""));
    } else {
      fail(R"("{}" is of type "{}", but burro reads only text: no images, audio or files)",
           part.name, on_one_line(type));
    }
  }
  return content;
}

// Moves it to "reasoning_content" from whichever name it has.
void gather_reasoning(Json& message, std::string reasoning) {
  for (const char* name : {"reasoning_content", "reasoning", "thinking", "reasoning_text"}) {
    if (const JsonField field = JsonField{"", message}[name];
        reasoning.empty() && field.value.is_string()) {
      reasoning = field.text();
    }
    message.erase(name);
  }
  if (const Json details = message.value("reasoning_details", Json()); reasoning.empty()) {
    for (const Json& detail : details) {
      const JsonField text = JsonField{"", detail}["text"];
      reasoning += text.value.is_string() ? text.text() : "";
    }
  }
  message.erase("reasoning_details");
  if (!reasoning.empty()) {
    message["reasoning_content"] = std::move(reasoning);
  }
}

std::string usual_call_id(const std::string& id) {
  const bool is_kimis = id.starts_with("functions.");  // its template takes the tool's name from it
  return id.size() == call_id_length || is_kimis ? id
                                                 : Hash().then(id).hex().substr(0, call_id_length);
}

// A template would drop them without a word.
void refuse_unreadable_parts(const JsonField& message) {
  if (const JsonField call = message["function_call"]) {
    call.refuse(R"(left out; give the call in "tool_calls")");
  }
  if (const JsonField audio = message["audio"]) {
    audio.refuse("left out, since burro reads only text");
  }
}

class Conversation {
 public:
  void add(const JsonField& field) {
    const std::string role = field["role"].text();
    const bool is_system = role == "system" || role == "developer";
    if (!is_system && role != "user" && role != "assistant" && role != "tool") {
      field["role"].refuse(R"("system", "developer", "user", "assistant" or "tool")");
    }
    refuse_unreadable_parts(field);
    Content content = read_content(field["content"], is_system);
    append(content.text, "\n", field["refusal"].text_or(""));
    if (is_system) {
      add_system(content.text);
      return;
    }
    if (role != "tool") {
      add_waiting_notes();
    }
    if (role == "user" && last_role() == "user") {
      extend_last(content.text);
      return;
    }
    Json message = field.value;
    message["content"] = std::move(content.text);
    gather_reasoning(message, std::move(content.reasoning));
    name_calls(field, message);
    messages_.push_back(std::move(message));
    if (role == "tool") {
      add_waiting_notes();
    }
  }

  Json finish() {
    add_waiting_notes();
    return std::move(messages_);
  }

 private:
  std::string last_role() const {
    return messages_.empty() ? "" : messages_.back()["role"].get<std::string>();
  }

  void extend_last(std::string_view text) {
    append(messages_.back()["content"].get_ref<std::string&>(), "\n\n", text);
  }

  void add_system(const std::string& text) {
    if (messages_.empty()) {
      messages_.push_back({{"role", "system"}, {"content", text}});
    } else if (last_role() == "system") {
      extend_last(text);
    } else if (!text.empty()) {
      append(waiting_notes_, "\n\n", fmt::format("<system>\n{}\n</system>", text));
      // Nothing may come between a call and its result.
      if (last_role() != "assistant") {
        add_waiting_notes();
      }
    }
  }

  // A user message after a result is refused by some templates, and makes others drop the earlier
  // reasoning, so there a note joins the result.
  void add_waiting_notes() {
    if (waiting_notes_.empty()) {
      return;
    }
    if (last_role() == "assistant") {
      messages_.push_back({{"role", "user"}, {"content", ""}});
    }
    extend_last(std::exchange(waiting_notes_, {}));
  }

  // Where a client gives no ids, results answer the calls in their order.
  void name_calls(const JsonField& field, Json& message) {
    if (field["role"].value == "tool") {
      const std::string next = unanswered_.empty() ? "" : unanswered_.front();
      message["tool_call_id"] = usual_call_id(field["tool_call_id"].text_or(next));
      if (!unanswered_.empty()) {
        unanswered_.pop_front();
      }
      return;
    }
    unanswered_.clear();
    message.erase("tool_calls");
    for (const JsonField& call : field["tool_calls"].items()) {
      if (!call.value.is_object()) {
        call.refuse("an object");
      }
      const std::string place = fmt::format("{}.{}", messages_.size(), unanswered_.size());
      unanswered_.push_back(usual_call_id(call["id"].text_or(place)));
      message["tool_calls"].emplace_back(call.value)["id"] = unanswered_.back();
    }
  }

  Json messages_ = Json::array();
  std::string waiting_notes_;
  std::deque<std::string> unanswered_;
};

struct Thinking {
  std::optional<bool> is_on;
  std::string effort;
  std::optional<int64_t> budget;

  // A flag, a level, or an object of OpenAI's, OpenRouter's or Anthropic's.
  void read(const JsonField& field) {
    if (field.value.is_boolean()) {
      is_on = field.flag();
    } else if (field.value.is_string()) {
      read_word(field.text());
    } else if (field.value.is_object()) {
      for (const char* name : {"effort", "type", "enabled"}) {
        read(field[name]);
      }
      for (const char* name : {"budget_tokens", "max_tokens"}) {
        budget = field[name] ? field[name].limit() : budget;
      }
    } else if (field) {
      field.refuse(R"(true, false, or a level such as "none", "low" or "high")");
    }
  }

  void read_word(const std::string& word) {
    if (word == "none" || word == "off" || word == "disabled") {
      is_on = false;
    } else if (word == "on" || word == "enabled" || word == "adaptive") {
      is_on = true;
    } else if (!word.empty() && word != "auto" && word != "default") {
      effort = word;
      is_on = is_on.value_or(true);
    }
  }
};

// The variables that the request sets itself win.
void read_thinking(const JsonField& request, Json& variables, GenerationSettings& settings) {
  Thinking thinking;
  for (const std::string_view name : thinking_fields) {
    thinking.read(request[name]);
  }
  if (thinking.budget) {
    settings.thinking_budget = thinking.budget;
  }
  if (!thinking.is_on || variables.contains("enable_thinking") || variables.contains("thinking")) {
    thinking.is_on.reset();
  } else {
    variables["enable_thinking"] = *thinking.is_on;
    variables["thinking"] = *thinking.is_on;  // DeepSeek's and Granite's name
  }
  if (thinking.is_on == false) {
    settings.thinking_budget = 0;  // for a template that has no switch
  } else if (!thinking.effort.empty()) {
    variables.emplace("reasoning_effort", thinking.effort);
  }
}

// Removes the last message, from whose text the reply goes on.
std::string take_reply_start(Json& messages) {
  if (messages.size() < 2 || messages.back()["role"] != "assistant" ||
      messages.back().contains("tool_calls")) {
    fail(R"("continue_final_message" needs a last message with the assistant's text)");
  }
  std::string text = messages.back()["content"].get<std::string>();
  messages.erase(messages.size() - 1);
  return text;
}

// A "tool_choice" with "allowed_tools" leaves only those.
Json offered_tools(const JsonField& request) {
  const JsonField allowed = request["tool_choice"]["allowed_tools"];
  std::set<std::string> wanted;
  for (const JsonField& tool : allowed["tools"].items()) {
    wanted.insert(tool["function"]["name"].text());
  }
  const JsonField tools = request["tools"];
  Json offered = Json::array();
  for (const JsonField& tool : tools.value.empty() ? std::vector<JsonField>() : tools.items()) {
    if (tool["custom"]) {
      tool.refuse("a function; only /v1/responses has custom tools");
    }
    if (!allowed || wanted.erase(tool["function"]["name"].text()) > 0) {
      offered.push_back(tool.value);
    }
  }
  if (!wanted.empty()) {
    fail(R"("tool_choice" allows "{}", which is not among the "tools")",
         on_one_line(*wanted.begin()));
  }
  return offered;
}

}  // namespace

void read_chat(const JsonField& request, Completion& completion) {
  Conversation conversation;
  for (const JsonField& message : request["messages"].items()) {
    conversation.add(message);
  }
  const JsonField given = request["chat_template_kwargs"];
  if (given && !given.value.is_object()) {
    given.refuse("an object");
  }
  Json variables = given ? given.value : Json::object();
  read_thinking(request, variables, completion.settings);

  Json chat = Json::object();
  chat["messages"] = conversation.finish();
  chat["chat_template_kwargs"] = std::move(variables);
  chat["documents"] = request["documents"].value;
  if (request["continue_final_message"].flag_or(false)) {
    completion.reply_start = take_reply_start(chat["messages"]);
  } else {
    chat["add_generation_prompt"] = request["add_generation_prompt"].value;
  }
  // Some templates announce tools even for an empty list.
  if (Json tools = offered_tools(request); !tools.empty()) {
    chat["tools"] = std::move(tools);
  }
  completion.input = parse_chat_request(to_text(chat), "the request");
}

}  // namespace burro
