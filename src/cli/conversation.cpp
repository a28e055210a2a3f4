#include "cli/conversation.hpp"

#include <utility>

#include "base/log.hpp"
#include "cli/output.hpp"
#include "engine/sampling_defaults.hpp"

namespace burro::cli {
namespace {

double per_second(int64_t count, double seconds) {
  return count > 0 ? count / seconds : 0;
}

}  // namespace

Conversation::Conversation(Model& model, std::optional<ChatTemplate> chat_template,
                           const std::optional<std::string>& system, GenerationOptions generation)
    : template_(std::move(chat_template)),
      generation_(std::move(generation)),
      defaults_(load_sampling_defaults(model.checkpoint())),
      tokenizer_(model.tokenizer()),
      engine_(model.engine()),
      sequence_(engine_.new_sequence()) {
  if (system) {
    messages_.push_back({"system", *system});
  }
}

std::vector<Token> Conversation::prompt_for(const std::string& text) const {
  std::vector<Token> prompt;
  if (template_) {
    std::vector<ChatMessage> messages = messages_;
    messages.push_back({"user", text});
    const std::string framed = template_->render(make_chat_request(messages));
    if (framed.empty()) {
      fail("the chat template gives no text; give another with --chat-template-file, or use --raw");
    }
    // The template writes the BOS itself.
    prompt = tokenizer_.encode(framed, {.add_special = false});
  } else {
    prompt = tokenizer_.encode(text);
  }
  engine_.check_fits("the prompt", std::ssize(prompt));
  return prompt;
}

void Conversation::answer(const std::string& text, std::span<const Token> prompt,
                          const std::atomic<bool>* cancel) {
  GenerationSettings settings = generation_.settings(defaults_);
  settings.starts_text = template_.has_value();
  settings.cancel = cancel;
  log::debug("sampling: {}", to_string(settings.sampling));

  std::string reply;
  const auto show = [&](std::string_view piece) {
    print(piece);
    reply += piece;
  };
  const GenerationResult result = generate(engine_, sequence_, tokenizer_, prompt, settings, show);
  if (!reply.ends_with('\n')) {
    print("\n");
  }
  report(result);
  if (result.generated_tokens > 0) {
    messages_.push_back({"user", text});
    messages_.push_back({"assistant", reply});
  }
}

void Conversation::clear() {
  std::erase_if(messages_, [](const ChatMessage& message) { return message.role != "system"; });
}

void Conversation::report(const GenerationResult& result) const {
  if (result.reason == StopReason::context_full) {
    log::warn("the answer is cut off: the context holds {}", engine_.describe_context());
  }
  log::debug("prompt: {} tokens reused, {} computed at {:.1f} tokens/s", result.reused_tokens,
             result.computed_tokens, per_second(result.computed_tokens, result.prompt_seconds));
  log::debug("answer: {} tokens at {:.1f} tokens/s; {}", result.generated_tokens,
             per_second(result.generated_tokens - 1, result.decode_seconds),
             to_string(result.reason));
}

}  // namespace burro::cli
