#include "api/requests/prompter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "api/requests/request_size.hpp"
#include "base/error.hpp"
#include "engine/guarded_chat.hpp"
#include "engine/state/sequence.hpp"
#include "text/reply/tools.hpp"

namespace burro {
namespace {

// A boundary this close after another saves less than its snapshot costs.
constexpr int64_t least_boundary_gap = 16;

// A text that no real message begins with.
constexpr const char* other_text = "\u2400";

bool has_role(const jinja::Value& message, std::string_view name) {
  const jinja::Value* role = message.dict().find("role");
  return role != nullptr && role->text().view() == name;
}

bool is_from_user(const jinja::Value& message) {
  return has_role(message, "user");
}

ChatRequest chat_with_defaults(const Completion& completion) {
  ChatRequest chat = std::get<ChatRequest>(completion.input);
  jinja::DictBuilder variables;
  variables.set_all(completion.template_variables);
  variables.set_all(chat.variables);
  chat.variables = variables.finish();
  const std::optional<std::string>& system = completion.system;
  if (system && !chat.messages.empty() && !has_role(chat.messages[0], "system")) {
    const ChatMessage first{"system", *system};
    chat.messages = make_chat_request({&first, 1}).messages + chat.messages;
  }
  return chat;
}

// The model's reasoning, which the template may have opened, is then over.
void begin_reply(FramedChat& framed, const std::string& start) {
  if (framed.grammar) {
    fail("a reply that is already begun cannot also be held to a schema or a tool");
  }
  framed.prompt +=
      std::exchange(framed.syntax.starts_in_reasoning, false) ? framed.syntax.reasoning_cut : "";
  framed.prompt += start;
}

// The first `kept` messages, and then others.
ChatRequest continued(ChatRequest chat, size_t kept, const std::vector<ChatMessage>& others) {
  chat.messages = chat.messages.part(0, kept) + make_chat_request(others).messages;
  return chat;
}

// The prompts that may come later: another conversation with the same system message and tools,
// another reply to the last message, and the next turn, for which a template may rewrite this one.
std::array<ChatRequest, 3> likely_relatives(const ChatRequest& chat) {
  const size_t first_user =
      std::ranges::find_if(chat.messages, is_from_user) - chat.messages.begin();
  ChatRequest without_reply = chat;
  without_reply.add_generation_prompt = false;
  return {continued(chat, first_user, {{"user", other_text}}), without_reply,
          continued(chat, chat.messages.size(), {{"assistant", other_text}, {"user", other_text}})};
}

}  // namespace

Prompter::Prompter(Tokenizer tokenizer, std::optional<ChatTemplate> chat_template,
                   bool finds_boundaries)
    : tokenizer_(std::move(tokenizer)), finds_boundaries_(finds_boundaries) {
  if (chat_template) {
    format_.emplace(std::move(*chat_template));
  }
}

std::vector<Request> Prompter::requests_for(const Completion& completion) const {
  Request request{.settings = completion.settings, .grammar = completion.grammar};
  if (std::holds_alternative<ChatRequest>(completion.input)) {
    frame(completion, request);
  } else if (const auto* text = std::get_if<std::string>(&completion.input)) {
    request.prompt = tokenizer_.encode(*text);
  } else {
    request.prompt = std::get<std::vector<Token>>(completion.input);
  }
  check_request_size(completion, 1, std::ssize(request.prompt));
  std::vector<Request> requests(completion.choices, request);
  for (size_t choice = 0; choice < requests.size(); ++choice) {
    requests[choice].settings.sampling.seed += choice;
  }
  return requests;
}

std::string Prompter::render(const Completion& completion) const {
  FramedChat framed = format().frame(chat_with_defaults(completion));
  if (!completion.reply_start.empty()) {
    begin_reply(framed, completion.reply_start);
  }
  return framed.prompt;
}

const ChatFormat& Prompter::format() const {
  if (!format_) {
    fail("messages need a chat template, and there is none; give one with --chat-template-file");
  }
  return *format_;
}

void Prompter::frame(const Completion& completion, Request& request) const {
  const ChatRequest plain = chat_with_defaults(completion);
  const ChatRequest chat = guarded(plain, tokenizer_);
  // A guard is for the prompt alone. In a tool's grammar, the model would have to write it.
  const bool guards_tools =
      chat.tools && reply::json_of(*chat.tools) != reply::json_of(*plain.tools);
  FramedChat framed =
      format().frame(guards_tools ? plain : chat, completion.tool_choice, request.grammar);
  if (guards_tools) {
    framed.prompt = format().render(chat);
  }
  if (framed.prompt.empty()) {
    fail("the chat template gives no text; give another with --chat-template-file, or use --raw");
  }
  if (!completion.reply_start.empty()) {
    begin_reply(framed, tokenizer_.guard(completion.reply_start));
  }
  request.prompt = encode(framed.prompt);
  request.syntax = std::move(framed.syntax);
  request.grammar = std::move(framed.grammar);
  request.starts_text = completion.reply_start.empty();
  if (finds_boundaries_) {
    request.boundaries = find_boundaries(chat, request.prompt);
  }
}

// The template writes the BOS itself.
std::vector<Token> Prompter::encode(const std::string& framed) const {
  return tokenizer_.encode(framed, {.add_special = false, .has_guards = true});
}

std::vector<int64_t> Prompter::find_boundaries(const ChatRequest& chat,
                                               std::span<const Token> prompt) const {
  std::vector<int64_t> shared;
  for (const ChatRequest& relative : likely_relatives(chat)) {
    try {
      shared.push_back(common_length(encode(format_->render(relative)), prompt));
    } catch (const Error&) {
      continue;  // the template allows no such conversation
    }
  }
  std::ranges::sort(shared);
  std::vector<int64_t> boundaries;
  for (const int64_t position : shared) {
    if (position >= (boundaries.empty() ? 0 : boundaries.back()) + least_boundary_gap) {
      boundaries.push_back(position);
    }
  }
  return boundaries;
}

}  // namespace burro
