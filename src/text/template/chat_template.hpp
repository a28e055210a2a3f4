#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/checkpoint.hpp"
#include "text/template/jinja/value.hpp"

namespace burro {

namespace jinja {
class Template;
}

struct ChatMessage {
  std::string role;
  std::string content;
};

// What a prompt is made from. The values are JSON (see jinja/json.hpp), and cheap to copy.
struct ChatRequest {
  jinja::Sequence messages;              // objects
  std::optional<jinja::Sequence> tools;  // objects; to a template, none and an empty list differ
  jinja::Dict variables;                 // further template variables, such as enable_thinking
  bool add_generation_prompt = true;
};

ChatRequest make_chat_request(std::span<const ChatMessage> messages);

// Parses {"messages", "tools"?, "documents"?, "add_generation_prompt"?, "chat_template_kwargs"?}.
// Errors name `origin`.
ChatRequest parse_chat_request(std::string_view json, std::string_view origin);

// Spellings by the name that templates use: {"bos_token", "<s>"}.
using SpecialTokenTexts = std::map<std::string, std::string>;

struct TemplateSource {
  std::string text;
  std::string origin;  // the file or key that errors name
};

// Turns a conversation into a prompt, byte for byte as transformers' apply_chat_template does.
// Several threads may render at once.
class ChatTemplate {
 public:
  // `for_tools` takes the place of `source` for requests that bring tools.
  explicit ChatTemplate(const TemplateSource& source, SpecialTokenTexts special_tokens = {},
                        std::optional<TemplateSource> for_tools = std::nullopt);

  // The prompt already holds every special token that the model expects, BOS included.
  std::string render(const ChatRequest& request) const;

  // Whether the source of either template holds `text`.
  bool mentions(std::string_view text) const;

 private:
  std::string source_;
  std::shared_ptr<const jinja::Template> template_;
  SpecialTokenTexts special_tokens_;
  std::optional<TemplateSource> for_tools_;
};

// The model's own template, or the one in `override_file` with the model's special tokens.
// Empty if there is neither.
std::optional<ChatTemplate> load_chat_template(
    const Checkpoint& checkpoint,
    const std::optional<std::filesystem::path>& override_file = std::nullopt);

// The GGUF key that lists the templates other than the default one.
constexpr const char* template_names_key = "tokenizer.chat_templates";

// Sets the GGUF keys tokenizer.chat_template* to the templates of `checkpoint`, if it has any.
void write_chat_template_keys(const Checkpoint& checkpoint, Metadata& header);

}  // namespace burro
