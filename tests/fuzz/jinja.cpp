// An input is a template, and perhaps a chat request.

#include "harness.hpp"
#include "text/reply/chat_format.hpp"
#include "text/template/jinja/budget.hpp"
#include "text/template/jinja/evaluator.hpp"
#include "text/template/jinja/json.hpp"
#include "text/template/jinja/parser.hpp"

namespace burro::fuzz {
namespace {

// The real budget lasts too long under the sanitizers. Work that it does not meter still shows.
constexpr int64_t steps = 50'000;

constexpr std::string_view usual_request = R"({"messages": [{"role": "system", "content": "é"},
    {"role": "user", "content": " Why? "}, {"role": "assistant", "content": "", "tool_calls": [
    {"id": "abcdefghi", "function": {"name": "f", "arguments": {"a": [1, 2.5, null]}}}]},
    {"role": "tool", "content": "1"}], "tools": [{"type": "function", "function": {"name": "f",
    "description": "F", "parameters": {"type": "object", "properties": {"a": {}}}}}]})";

void render_briefly(std::string_view source, const jinja::Value& variables) {
  const jinja::Syntax syntax = jinja::Parser::parse(source);
  const jinja::Budget budget(steps);
  jinja::Evaluator::render(syntax, *variables.get_if<jinja::Dict>());
}

void run(std::string_view input) {
  static const jinja::Value variables = jinja::parse_json(usual_request, "the request");
  const std::string source(take_part(input));
  const ChatTemplate chat_template({source, "the template"});
  render_briefly(source, variables);
  if (!input.empty()) {
    ChatFormat(chat_template).frame(parse_chat_request(input, "the request"));
  }
}

Inputs seeds() {
  Inputs all = read_seeds("jinja.txt");
  all.push_back(all.front() + divider + std::string(usual_request));
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_text};

}  // namespace burro::fuzz
