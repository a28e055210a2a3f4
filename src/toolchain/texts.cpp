#include "toolchain/texts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/log.hpp"
#include "base/prose.hpp"
#include "base/text_file.hpp"
#include "engine/guarded_chat.hpp"
#include "formats/json_lines.hpp"
#include "text/template/chat_template.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {
namespace {

using Json = nlohmann::ordered_json;

const std::string& string_of(const Json& line, const char* field) {
  if (!line.contains(field) || !line[field].is_string()) {
    fail("\"{}\" must be a string", field);
  }
  return line[field].get_ref<const std::string&>();
}

// A template writes any role as it is, so an "Assistant" would silently not be learnt.
void check_message(const Json& message, size_t index) {
  constexpr std::array roles{"system", "developer", "user", "assistant", "tool"};
  if (std::ranges::count(roles, string_of(message, "role")) == 0) {
    fail("messages[{}] has the role {}, which is not one of {}", index, message["role"].dump(),
         fmt::join(roles, ", "));
  }
  if (!message.value("content", Json()).is_string() && !message.contains("tool_calls")) {
    fail("messages[{}] needs a \"content\" that is a string", index);
  }
}

ChatRequest first_messages(ChatRequest chat, int64_t count, bool asks_for_reply) {
  jinja::SequenceBuilder messages;
  std::for_each_n(chat.messages.begin(), count, [&](const auto& one) { messages.append(one); });
  chat.messages = messages.finish();
  chat.add_generation_prompt = asks_for_reply;
  return chat;
}

class TextReader {
 public:
  TextReader(const GgufModel& model, std::optional<int64_t> context)
      : source_(model.source()),
        tokenizer_(load_tokenizer(source_)),
        longest_(context.value_or(model.description().context_length)),
        window_(std::min(longest_, context.value_or(usual_window))) {
    if (longest_ > model.description().context_length) {
      fail("a context of {} tokens is more than the model's own {}", longest_,
           model.description().context_length);
    }
  }

  void add_plain(std::string_view text, bool is_document = false) {
    std::vector<Token> tokens = encode(text);
    if (is_document && !tokens.empty() && tokenizer_.eos()) {
      tokens.push_back(*tokenizer_.eos());
    }
    for (auto next = tokens.begin(); next != tokens.end();) {
      std::vector<Token> window = beginning();
      const auto end = next + std::min(tokens.end() - next, window_ - std::ssize(window));
      window.insert(window.end(), next, end);
      next = end;
      if (window.size() > 1) {
        texts_.push_back(scored_from(std::move(window), 1));
      }
    }
  }

  void add_line(const Json& line) {
    if (line.contains("messages")) {
      add_chat(line);
    } else if (line.contains("prompt") || line.contains("completion")) {
      add_completion(string_of(line, "prompt"), string_of(line, "completion"));
    } else if (line.contains("text")) {
      add_plain(string_of(line, "text"), /*is_document=*/true);
    } else {
      fail(R"(expected an object with "messages", with "prompt" and "completion", or with "text")");
    }
  }

  ScoredTexts take_texts() { return std::move(texts_); }

 private:
  std::vector<Token> encode(std::string_view text) const {
    return tokenizer_.encode(text, {.add_special = false, .parse_special = false});
  }

  std::vector<Token> beginning() const {
    const std::optional<Token> bos = tokenizer_.adds_bos() ? tokenizer_.bos() : std::nullopt;
    return bos ? std::vector{*bos} : std::vector<Token>();
  }

  std::vector<Token> framed(const ChatRequest& chat) const {
    return tokenizer_.encode(template_->render(chat), {.add_special = false, .has_guards = true});
  }

  void check_length(const ScoredText& text, std::string_view what) const {
    if (std::ssize(text.tokens) > longest_) {
      fail("{} has {} tokens, but the context holds {}", what, text.tokens.size(), longest_);
    }
  }

  void add_whole(ScoredText text) {
    check_length(text, "it");
    if (text.target_count() == 0) {
      fail("it has nothing to predict");
    }
    texts_.push_back(std::move(text));
  }

  void add_completion(const std::string& prompt, const std::string& completion) {
    const std::vector<Token> whole = encode(prompt + completion);
    std::vector<Token> tokens = beginning();
    const int64_t given = std::ssize(tokens) + common_length(encode(prompt), whole);
    tokens.insert(tokens.end(), whole.begin(), whole.end());
    if (tokenizer_.eos()) {
      tokens.push_back(*tokenizer_.eos());
    }
    add_whole(scored_from(std::move(tokens), std::max<int64_t>(given, 1)));
  }

  // The conversation up to the token that ends the assistant's message `index`.
  ScoredText turn_of(const ChatRequest& chat, int64_t index) const {
    std::vector<Token> tokens = framed(first_messages(chat, index + 1, false));
    const int64_t given = common_length(framed(first_messages(chat, index, true)), tokens);
    const auto ends = [this](Token token) { return tokenizer_.ends_generation(token); };
    const auto before = tokens.rend() - given;
    if (const auto last = std::find_if(tokens.rbegin(), before, ends); last != before) {
      tokens.erase(last.base(), tokens.end());
    }
    return scored_from(std::move(tokens), std::max<int64_t>(given, 1));
  }

  // A template may write a turn differently once others follow it, as when it drops reasoning.
  // Such a turn becomes a text of its own.
  void add_chat(const Json& line) {
    const ChatRequest chat = parse_chat(line);
    std::optional<ScoredText> text;
    for (int64_t index = 1; index < std::ssize(line["messages"]); ++index) {
      if (line["messages"][index]["role"] != "assistant") {
        continue;
      }
      ScoredText turn = turn_of(chat, index);
      // At once, since each turn costs as much as all before it.
      check_length(turn, fmt::format("up to messages[{}] it", index));
      if (text && common_length(text->tokens, turn.tokens) == std::ssize(text->tokens)) {
        std::copy(text->is_target.begin(), text->is_target.end(), turn.is_target.begin());
      } else if (text) {
        add_whole(std::move(*text));
      }
      text = std::move(turn);
    }
    if (!text) {
      fail("no message is an answer with the role \"assistant\"");
    }
    add_whole(std::move(*text));
  }

  ChatRequest parse_chat(const Json& line) {
    if (!template_) {
      template_ = load_chat_template(source_);
    }
    if (!template_) {
      fail("the model has no chat template; use \"prompt\" and \"completion\", or \"text\"");
    }
    Json request;
    for (const char* field : {"messages", "tools", "chat_template_kwargs"}) {
      request[field] = line.contains(field) ? line[field] : Json();
    }
    const ChatRequest chat = parse_chat_request(request.dump(), "the conversation");
    for (size_t index = 0; index < line["messages"].size(); ++index) {
      check_message(line["messages"][index], index);
    }
    return guarded(chat, tokenizer_);
  }

  const Checkpoint& source_;
  Tokenizer tokenizer_;
  std::optional<ChatTemplate> template_;
  int64_t longest_;
  int64_t window_;
  ScoredTexts texts_;
};

void read_lines(const std::string& name, std::string_view content, TextReader& reader) {
  for (const auto& [number, line] : split_json_lines(content, name)) {
    try {
      reader.add_line(parse_json_line(line, "it"));
    } catch (const Error& error) {
      fail("{}, line {}: {}", name, number, error.what());
    }
  }
}

void read_plain(const std::string& name, std::string content, TextReader& reader) {
  content = as_prose(std::move(content), name);
  if (!content.empty() && !content.ends_with('\n')) {
    content.push_back('\n');
  }
  reader.add_plain(content);
}

}  // namespace

ScoredTexts read_texts(const std::filesystem::path& path, const GgufModel& model,
                       std::optional<int64_t> context) {
  std::string content = read_text(path);
  const std::string extension = in_lower_case(path.extension().string());
  TextReader reader(model, context);
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") {
    read_lines(path.string(), content, reader);
  } else {
    if (extension == ".csv" || extension == ".tsv" || content.starts_with("{\"")) {
      log::warn("{} is read as plain text; records need JSON lines, in a file that ends in .jsonl",
                path.string());
    }
    read_plain(path.string(), std::move(content), reader);
  }
  ScoredTexts texts = reader.take_texts();
  if (texts.empty()) {
    fail("{} has no text", path.string());
  }
  return texts;
}

ScoredTexts take_spread(ScoredTexts& texts, int64_t count) {
  const int64_t total = std::ssize(texts);
  ScoredTexts taken;
  int64_t index = 0;
  for (ScoredText& text : std::exchange(texts, {})) {
    const bool is_due = (2 * std::ssize(taken) + 1) * total < 2 * count * ++index;
    (is_due ? taken : texts).push_back(std::move(text));
  }
  return taken;
}

ScoredTexts take_tokens(ScoredTexts& texts, int64_t tokens) {
  const int64_t total = std::max<int64_t>(1, token_count(texts));
  return take_spread(texts, divide_rounding_up(std::min(tokens, total) * std::ssize(texts), total));
}

int64_t token_count(const ScoredTexts& texts) {
  int64_t count = 0;
  for (const ScoredText& text : texts) {
    count += std::ssize(text.tokens);
  }
  return count;
}

int64_t longest_of(const ScoredTexts& texts) {
  int64_t longest = 0;
  for (const ScoredText& text : texts) {
    longest = std::max(longest, std::ssize(text.tokens));
  }
  return longest;
}

Windows windows_of(const ScoredTexts& texts, int64_t window) {
  Windows windows;
  for (const ScoredText& text : texts) {
    for (auto next = text.tokens.begin(); next != text.tokens.end();) {
      const auto end = next + std::min(text.tokens.end() - next, window);
      windows.emplace_back(next, end);
      next = end;
    }
  }
  return windows;
}

}  // namespace burro
