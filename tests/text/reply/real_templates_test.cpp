#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "replies.hpp"
#include "text/reply/chat_format.hpp"
#include "text/reply/families.hpp"

// What models' own templates write must parse back, and pass the grammar.
namespace burro::reply {
namespace {

using testing::HasSubstr;

constexpr std::string_view user_question = R"({"role": "user", "content": "Why?"})";
constexpr std::string_view ends_of_turn[] = {"<|im_end|>",
                                             "<|eot_id|>",
                                             "<|end_of_text|>",
                                             "<｜end▁of▁sentence｜>",
                                             "<|END_OF_TURN_TOKEN|>",
                                             "<seed:eos>",
                                             "</s>",
                                             "[e~[",
                                             "<|tool_response>",
                                             "<end_of_sentence>",
                                             "<|role_end|>",
                                             "<|call|>",
                                             "</assistant>",
                                             "\n<sep>",
                                             "<|return|>",
                                             "<turn|>",
                                             "<|eot|>",
                                             "<|calls|>",
                                             "\n<|end|>",
                                             "<SPECIAL_12>",
                                             "<｜hy_eos:opensource｜>"};

// llama.cpp has no template that writes a call of these families. families_test.cpp has stand-ins.
constexpr std::string_view without_written_calls[] = {
    "Granite 3",      "GLM-4",   "Hunyuan",       "Jamba",  "Llama 4",
    "Llama pythonic", "MiMo V2", "Nemotron Mini", "OLMo 3", "Phi-4-mini"};

ChatRequest request_with_tools(std::string_view messages) {
  return parse_chat_request(fmt::format(R"({{"messages": [{}], "tools": {},
      "chat_template_kwargs": {{"enable_thinking": true, "reasoning_effort": "high"}}}})",
                                        messages, example_tools),
                            "it");
}

std::string conversation(const Reply& reply) {
  std::string calls;
  for (const std::string& call : reply.calls) {
    const size_t space = call.find(' ');
    calls +=
        fmt::format(R"({}{{"id": "abcdefgh{}", "type": "function",
                                "function": {{"name": "{}", "arguments": {}}}}})",
                    calls.empty() ? "" : ", ", space, call.substr(0, space), call.substr(space));
  }
  return fmt::format(R"({0}, {{"role": "assistant", "reasoning_content": "{1}", "reasoning": "{1}",
                              "content": "{2}"{3}}})",
                     user_question, reply.reasoning, reply.content,
                     calls.empty() ? "" : R"(, "tool_calls": [)" + calls + "]");
}

// What the model would have generated after the prompt.
std::string generated(const ChatTemplate& chat_template, const FramedChat& chat,
                      const Reply& reply) {
  const auto render = [&](std::string_view messages, bool add_generation_prompt) {
    ChatRequest past = request_with_tools(messages);
    past.add_generation_prompt = add_generation_prompt;
    return chat_template.render(past);
  };
  // Nemotron Nano 2 takes a last message for the start of the reply.
  const bool needs_sequel = chat_template.mentions("last_turn_assistant_content");
  const std::string whole =
      render(conversation(reply) + (needs_sequel ? ", " + std::string(user_question) : ""), false);
  std::string prompt = render(user_question, true);
  const bool skips_reasoning = chat.syntax.starts_in_reasoning && !whole.starts_with(prompt);
  if (skips_reasoning) {
    prompt.resize(prompt.rfind(chat.syntax.reasoning_begin));
  }
  std::string text(std::ranges::mismatch(whole, prompt).in1, whole.end());
  for (const std::string_view end : ends_of_turn) {
    text = text.substr(0, text.find(end));
  }
  // Apriel's history lacks only the words that open the reasoning.
  const bool must_close = skips_reasoning && !text.starts_with(reply.reasoning);
  return (must_close ? chat.syntax.reasoning_end : "") + text;
}

void expect_round_trip(const ChatTemplate& chat_template, Reply reply, ToolChoice::Kind choice) {
  const FramedChat chat =
      ChatFormat(chat_template).frame(request_with_tools(user_question), {choice});
  const std::string text(without_trailing_space(generated(chat_template, chat, reply)));
  // Many templates leave out the reasoning, or the content beside a call.
  for (std::string* part : {&reply.reasoning, &reply.content}) {
    *part = text.find(*part) != std::string::npos ? *part : "";
  }
  EXPECT_EQ(parse(chat.syntax, text), reply) << text;
  EXPECT_TRUE(!chat.grammar || chat.grammar->matches(text)) << text;
}

void check_replies(const ChatTemplate& chat_template, const TemplateTraits& traits) {
  std::vector<std::string> calls = example_calls;
  calls.resize(traits.shows_several_calls ? calls.size() : 1);
  expect_round_trip(chat_template, {"I ponder.", "", calls}, ToolChoice::Kind::required);
  expect_round_trip(chat_template, {"I ponder.", "Sure."}, ToolChoice::Kind::automatic);
  // gpt-oss's template writes content beside a call as reasoning.
  if (traits.calls->family != "gpt-oss") {
    expect_round_trip(chat_template, {"I ponder.", "Sure.", calls}, ToolChoice::Kind::automatic);
  }
}

void check_history(const ChatTemplate& chat_template) {
  const std::string prompt =
      ChatFormat(chat_template)
          .render(request_with_tools(
              conversation({"", "", example_calls}) +
              R"(, {"role": "tool", "tool_call_id": "abcdefgh5", "content": "Written."},
           {"role": "tool", "tool_call_id": "abcdefgh4", "content": "Stopped."})"));
  for (const char* part : {"Writes a file.", "01234", "Written.", "Stopped."}) {
    EXPECT_THAT(prompt, HasSubstr(part));
  }
}

// An agent has a system message, and adds a reminder after a result.
void check_agents_turn(const ChatTemplate& chat_template) {
  const std::string messages = fmt::format(
      R"({{"role": "system", "content": "Be brief."}}, {},
         {{"role": "tool", "tool_call_id": "abcdefgh5", "content": "Written."}},
         {{"role": "user", "content": "Go on."}})",
      conversation({"", "", {example_calls.front()}}));
  std::string prompt;
  ASSERT_NO_THROW(prompt = ChatFormat(chat_template).render(request_with_tools(messages)));
  for (const char* part : {"Be brief.", "Why?", "Written.", "Go on."}) {
    EXPECT_THAT(prompt, HasSubstr(part));
  }
}

// Nothing for a template that takes no plain chat, such as one for speech.
std::optional<ChatTemplate> load(const std::filesystem::path& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  try {
    const ChatTemplate chat_template({text.str(), path.string()},
                                     {{"bos_token", "<s>"}, {"eos_token", "</s>"}});
    ChatFormat(chat_template).render(request_with_tools(user_question));
    return chat_template;
  } catch (const Error& error) {
    std::cout << "left out: " << error.what() << "\n";
    return std::nullopt;
  }
}

TEST(RealTemplates, WriteWhatTheParsersAndGrammarsTake) {
  const char* source = std::getenv("LLAMA_CPP_SOURCE");
  if (source == nullptr) {
    GTEST_SKIP() << "LLAMA_CPP_SOURCE is not set";
  }
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(source) / "models/templates")) {
    SCOPED_TRACE(entry.path().filename());
    const auto chat_template = entry.path().extension() == ".jinja" ? load(entry) : std::nullopt;
    if (chat_template) {
      const TemplateTraits traits = examine(*chat_template);
      check_history(*chat_template);
      check_agents_turn(*chat_template);
      if (traits.shows_calls()) {
        check_replies(*chat_template, traits);
      }
      names[fmt::format("{}{}", traits.calls->family,
                        traits.shows_calls() ? "" : " (history only)")]
          .push_back(entry.path().stem());
    }
  }
  for (const CallSyntax& syntax : known_call_syntaxes()) {
    EXPECT_TRUE(names.contains(std::string(syntax.family)) ||
                std::ranges::count(without_written_calls, syntax.family) > 0)
        << syntax.family;
  }
  for (const auto& [family, templates] : names) {
    std::cout << fmt::format("{}: {} ({})\n", family, templates.size(), fmt::join(templates, " "));
  }
}

}  // namespace
}  // namespace burro::reply
