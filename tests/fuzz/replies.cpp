// An input is three bytes that choose a family and its options, a reply, and perhaps the tools.

#include "../text/reply/replies.hpp"

#include <gtest/gtest.h>

#include "harness.hpp"
#include "text/reply/reply_grammar.hpp"
#include "text/template/jinja/json.hpp"

namespace burro::fuzz {
namespace {

using namespace reply;

constexpr size_t choice_bytes = 3;
enum Option { starts_in_reasoning = 1, single_call = 2, constrained = 4 };

const CallSyntax& family_number(size_t number) {
  const std::span<const CallSyntax> known = known_call_syntaxes();
  return number < known.size() ? known[number] : generic_call_syntax();
}

ReplySyntax choose_syntax(std::string_view choices, std::string_view tools) {
  const Channels& channels = known_channels()[uint8_t(choices[1]) % known_channels().size()];
  const int options = uint8_t(choices[2]);
  return {.reasoning_begin = std::string(channels.reasoning_begin),
          .reasoning_end = std::string(channels.reasoning_end),
          .reasoning_cut = std::string(channels.reasoning_cut),
          .starts_in_reasoning = (options & starts_in_reasoning) != 0,
          .channels = &channels,
          .calls = &family_number(uint8_t(choices[0])),
          .tools = std::make_shared<std::vector<Tool>>(
              read_tools(list_of(jinja::parse_json(tools, "the tools")))),
          .parallel_calls = (options & single_call) == 0,
          .constrained = (options & constrained) != 0};
}

void run(std::string_view input) {
  GTEST_FLAG_SET(throw_on_failure, true);
  if (input.size() < choice_bytes) {
    return;
  }
  const std::string_view choices = input.substr(0, choice_bytes);
  input.remove_prefix(choice_bytes);
  const std::string_view text = take_part(input);
  const ReplySyntax syntax = choose_syntax(choices, input.empty() ? example_tools : input);
  Reply reply;
  require(succeeds([&] { reply = parse(syntax, text); }), "a reply parser never fails");
  for (const std::string& call : reply.calls) {
    const auto names_call = [&](const Tool& tool) {
      return call.starts_with(tool.name + " {") &&
             succeeds([&] { jinja::parse_json(call.substr(tool.name.size()), "a call"); });
    };
    require(std::ranges::any_of(*syntax.tools, names_call), "a call has a tool and an object");
  }
  if (syntax.constrained && !syntax.tools->empty()) {
    reply_grammar(syntax, true, *syntax.tools, std::nullopt).matches(text);
  }
}

Inputs seeds() {
  Inputs all;
  const auto add = [&](size_t family, size_t channels, int options, const std::string& rest) {
    all.push_back(std::string{char(family), char(channels), char(options)} + rest);
  };
  for (const Example& example : examples) {
    const ReplySyntax syntax = syntax_of(example.family, example.reasoning_marker);
    const auto known = known_call_syntaxes();
    const size_t family =
        std::ranges::find(known, example.family, &CallSyntax::family) - known.begin();
    const size_t channels = syntax.channels - known_channels().data();
    const std::string text = syntax.reasoning_begin + "Hm." + syntax.reasoning_cut + example.text;
    add(family, channels, 0, text);
    add(family, channels, constrained, text + divider + read_seeds("tools.json").front());
  }
  return all;
}

}  // namespace

const Target target{run, seeds, mutate_text};

}  // namespace burro::fuzz
