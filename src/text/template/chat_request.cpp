#include <algorithm>

#include "base/error.hpp"
#include "text/template/chat_template.hpp"
#include "text/template/jinja/json.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro {
namespace {

using jinja::Dict;
using jinja::Sequence;
using jinja::Value;

// Fields of a chat completion request that have no bearing on the prompt.
constexpr std::string_view generation_fields[] = {"model",
                                                  "stream",
                                                  "stream_options",
                                                  "max_tokens",
                                                  "max_completion_tokens",
                                                  "temperature",
                                                  "top_k",
                                                  "top_p",
                                                  "min_p",
                                                  "seed",
                                                  "stop",
                                                  "n",
                                                  "frequency_penalty",
                                                  "presence_penalty"};

// Template variables that have a field of their own, and options of transformers that are none.
constexpr std::string_view reserved_variables[] = {"messages", "tools", "add_generation_prompt",
                                                   "chat_template", "continue_final_message"};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

const Sequence& list_of_objects(const Value& value, std::string_view field) {
  const auto* list = value.get_if<Sequence>();
  if (list == nullptr) {
    fail("\"{}\" must be a list of objects", field);
  }
  for (const Value& item : *list) {
    if (!item.is<Dict>()) {
      fail("{}[{}] must be an object", field, &item - list->begin());
    }
  }
  return *list;
}

void check_messages(const Sequence& messages) {
  if (messages.empty()) {
    fail("\"messages\" must hold at least one message");
  }
  for (const Value& message : messages) {
    const Value* role = message.dict().find("role");
    if (role == nullptr || !role->is<jinja::Text>()) {
      fail("messages[{}] needs a \"role\" that is a string", &message - messages.begin());
    }
  }
}

const Dict& template_variables(const Value& value) {
  if (!value.is<Dict>()) {
    fail("\"chat_template_kwargs\" must be an object");
  }
  for (const Dict::Entry& entry : value.dict().entries()) {
    if (is_among(reserved_variables, entry.first.text().view())) {
      fail("\"chat_template_kwargs\" cannot set \"{}\"", entry.first.text().view());
    }
  }
  return value.dict();
}

ChatRequest to_request(const Value& json) {
  if (!json.is<Dict>()) {
    fail("expected an object with a list of \"messages\"");
  }
  ChatRequest request;
  jinja::DictBuilder variables;
  for (const auto& [key, value] : json.dict().entries()) {
    const std::string_view field = key.text().view();
    if (value.is<jinja::None>() || is_among(generation_fields, field)) {
      continue;
    }
    if (field == "messages") {
      request.messages = list_of_objects(value, field);
    } else if (field == "tools") {
      request.tools = list_of_objects(value, field);
    } else if (field == "documents") {
      variables.set(key, list_of_objects(value, field));
    } else if (field == "chat_template_kwargs") {
      variables.set_all(template_variables(value));
    } else if (field == "add_generation_prompt") {
      if (!value.is<bool>()) {
        fail("\"add_generation_prompt\" must be true or false");
      }
      request.add_generation_prompt = value.is_true();
    } else {
      fail("the field {} is not supported; template variables go in \"chat_template_kwargs\"",
           jinja::to_representation(key).view());
    }
  }
  check_messages(request.messages);
  request.variables = variables.finish();
  return request;
}

}  // namespace

ChatRequest make_chat_request(std::span<const ChatMessage> messages) {
  jinja::SequenceBuilder list;
  for (const ChatMessage& message : messages) {
    jinja::DictBuilder fields;
    fields.set("role", message.role);
    fields.set("content", message.content);
    list.append(fields.finish());
  }
  return {.messages = list.finish()};
}

ChatRequest parse_chat_request(std::string_view json, std::string_view origin) {
  const Value parsed = jinja::parse_json(json, origin);
  try {
    return to_request(parsed);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
}

}  // namespace burro
