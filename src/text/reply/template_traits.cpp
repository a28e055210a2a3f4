#include "text/reply/template_traits.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "text/reply/families.hpp"

namespace burro::reply {
namespace {

// Every probe has a word that no template would say by itself.
constexpr std::string_view probe_tools = R"([{"type": "function", "function": {
    "name": "probe_tool", "description": "probe_description", "parameters": {"type": "object",
    "properties": {"key": {"type": "string", "description": "A key."}}, "required": ["key"]}}}])";
constexpr std::string_view system = R"({"role": "system", "content": "probe_system"})";
constexpr std::string_view question = R"({"role": "user", "content": "Why?"})";
constexpr std::string_view result_message = R"({"role": "tool", "tool_call_id": "probe0000",
    "name": "probe_tool", "content": "probe_result"})";
constexpr std::string_view object_arguments = R"({"key":"probe_value"})";
constexpr std::string_view text_arguments = R"("{\"key\":\"probe_value\"}")";

std::string call(std::string_view arguments) {
  return fmt::format(R"({{"id": "probe0000", "type": "function",
                          "function": {{"name": "probe_tool", "arguments": {}}}}})",
                     arguments);
}

std::string turn_with(std::string_view calls, std::string_view content = "") {
  return fmt::format(R"({}, {{"role": "assistant", "content": "{}", "tool_calls": [{}]}})",
                     question, content, calls);
}

ChatRequest probe(std::string_view messages) {
  ChatRequest request = parse_chat_request(
      fmt::format(R"({{"messages": [{}], "tools": {}}})", messages, probe_tools), "a probe");
  const jinja::Value& last = request.messages[request.messages.size() - 1];
  request.add_generation_prompt = text_of(field(last, "role")) != "assistant";
  return request;
}

// Empty if the template refuses.
std::string try_render(const ChatTemplate& chat_template, const ChatRequest& request) {
  try {
    return chat_template.render(request);
  } catch (const Error&) {
    return "";
  }
}

bool holds(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

bool reads_back(const CallSyntax& calls, std::string_view text) {
  ReplyParser parser(
      {.calls = &calls,
       .tools = std::make_shared<std::vector<Tool>>(read_tools(*probe(question).tools))});
  return std::ranges::any_of(
      parser.push(text), [](const ReplyEvent& event) { return event.text == object_arguments; });
}

// The family is the first whose parser reads the call that the template writes.
const CallSyntax* find_by_call(std::string_view prompt, std::string_view with_call) {
  const std::string_view turn(std::ranges::mismatch(with_call, prompt).in1, with_call.end());
  for (const CallSyntax& calls : known_call_syntaxes()) {
    // A bare call is found only at the start, and any other may have lost its own start there.
    if (!calls.starts_with_name && (reads_back(calls, turn) || reads_back(calls, with_call))) {
      return &calls;
    }
  }
  return nullptr;
}

template <class Family>
const Family* find_by_clue(std::span<const Family> families, const ChatTemplate& chat_template) {
  const auto found = std::ranges::find_if(families, [&](const Family& family) {
    return !family.clue.empty() && chat_template.mentions(family.clue);
  });
  return found != families.end() ? &*found : nullptr;
}

}  // namespace

TemplateTraits examine(const ChatTemplate& chat_template) {
  const auto render = [&](std::string_view messages) {
    return try_render(chat_template, probe(messages));
  };
  ChatRequest with_system = probe(fmt::format("{}, {}", system, question));
  with_system.tools.reset();
  const TemplateTraits generic = {
      .channels = find_by_clue(known_channels(), chat_template),
      .calls = &generic_call_syntax(),
      .shows_system = holds(try_render(chat_template, with_system), "probe_system")};

  const std::string prompt = render(question);
  const std::string with_object = render(turn_with(call(object_arguments)));
  const std::string with_text = render(turn_with(call(text_arguments)));
  TemplateTraits native = generic;
  native.shows_tools = holds(prompt, "probe_description");
  native.shows_object_arguments = holds(with_object, "probe_value");
  native.shows_text_arguments = holds(with_text, "probe_value");
  if (native.shows_calls()) {
    native.calls = find_by_call(prompt, with_object);
    if (native.calls == nullptr) {
      native.shows_object_arguments = false;
      native.calls = find_by_call(prompt, with_text);
    }
  } else {
    const CallSyntax* calls = find_by_clue(known_call_syntaxes(), chat_template);
    const bool takes_tools = native.shows_tools || (calls && calls->tools_member != nullptr);
    native.calls = takes_tools ? calls : nullptr;
  }
  // The tool prompt can give its example in JSON or in Python.
  if (native.calls == nullptr ||
      (!native.shows_tools && native.calls->notation > Notation::python)) {
    return generic;
  }
  const std::string one = call(native.shows_object_arguments ? object_arguments : text_arguments);
  const std::string two = render(turn_with(one + ", " + one));
  native.shows_several_calls = two.find("probe_value") != two.rfind("probe_value");
  const std::string turn = native.shows_calls() ? turn_with(one) : turn_with("", "A call.");
  native.shows_results = holds(render(fmt::format("{}, {}", turn, result_message)), "probe_result");
  if (native.shows_system && native.shows_results) {
    // Mistral Nemo's template writes it only into a last message of the user's.
    native.shows_system =
        holds(render(fmt::format("{}, {}, {}", system, turn, result_message)), "probe_system");
  }
  return native;
}

}  // namespace burro::reply
