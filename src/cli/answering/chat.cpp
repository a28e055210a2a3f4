#include "cli/answering/chat.hpp"

#include <array>
#include <utility>

#include "base/log.hpp"
#include "cli/terminal/line_editor.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/signals.hpp"

namespace burro::cli {
namespace {

using Input = LineEditor::Input;
using Outcome = LineEditor::Outcome;

constexpr std::string_view triple_quote = R"(""")";

constexpr std::array help{
    R"("""      begins and ends a message of several lines)",
    "/clear   forgets the conversation",
    "/bye     leaves, as Ctrl-D does",
    "Ctrl-C   stops an answer, or clears the line",
};

// One line, or all that is between triple quotes.
Input read_message(LineEditor& editor) {
  Input input = editor.read(">>> ");
  if (!input.text.starts_with(triple_quote)) {
    return input;
  }
  std::string text = input.text.substr(triple_quote.size());
  while (!text.ends_with(triple_quote)) {
    input = editor.read("... ");
    if (input.outcome != Outcome::line) {
      return input;
    }
    text += (text.empty() ? "" : "\n") + input.text;
  }
  text.erase(text.size() - triple_quote.size());
  if (text.ends_with('\n')) {
    text.pop_back();
  }
  return {Outcome::line, text};
}

// A slash and one word. A message may well begin with a path.
bool is_command(std::string_view text) {
  return text.starts_with('/') && text.find_first_of(" /\n", 1) == std::string_view::npos;
}

void obey(std::string_view command, Conversation& conversation) {
  if (command == "/clear") {
    conversation.clear();
    log::info("The conversation is forgotten.");
  } else if (command == "/help" || command == "/?") {
    for (const char* line : help) {
      log::info("  {}", line);
    }
  } else {
    print_error(fmt::format("{} is not a command; /help lists them", command));
  }
}

void take_turn(const std::string& text, Conversation& conversation,
               std::atomic<bool>& interrupted) {
  interrupted = false;
  Request request;
  try {
    request = conversation.request_for(text);
  } catch (const Error& error) {
    print_error(
        fmt::format("{}; the message was not sent, and /clear starts afresh", error.what()));
    return;
  }
  conversation.answer(text, std::move(request), &interrupted);
  print("\n");
}

}  // namespace

void chat(Conversation& conversation) {
  std::atomic<bool>& interrupted = catch_interrupts();
  LineEditor editor;
  log::info("Type a message, /help for help, or Ctrl-D to leave.");
  while (true) {
    const auto [outcome, text] = read_message(editor);
    const std::string trimmed = text.substr(0, text.find_last_not_of(" \t\n") + 1);
    if (outcome == Outcome::end_of_input || trimmed == "/bye" || trimmed == "/exit") {
      return;
    }
    if (is_command(trimmed)) {
      obey(trimmed, conversation);
    } else if (!trimmed.empty()) {
      take_turn(text, conversation, interrupted);
    }
  }
}

}  // namespace burro::cli
