#include "base/log.hpp"
#include "cli/chat.hpp"
#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/model_options.hpp"

namespace burro::cli {
namespace {

struct Framing {
  bool raw = false;
  std::optional<std::string> system;
  std::optional<std::filesystem::path> template_file;
};

std::optional<ChatTemplate> choose_template(const Checkpoint& checkpoint, const Framing& framing) {
  if (framing.raw) {
    return std::nullopt;
  }
  std::optional<ChatTemplate> chat_template = load_chat_template(checkpoint, framing.template_file);
  if (!chat_template && framing.system) {
    fail(
        "--system needs a chat template, and the model has none; give one with "
        "--chat-template-file");
  }
  if (!chat_template) {
    log::info("This model has no chat template, so it continues your text.");
  }
  return chat_template;
}

}  // namespace

void run_command(Options& options) {
  std::string name;
  std::optional<std::string> argument;
  std::optional<std::string> file;
  Framing framing;
  GenerationOptions generation;
  ModelOptions model_options;
  add_model_name(options, name);
  options.text("PROMPT", "PROMPT", argument,
               "Follows any piped input; with neither, a chat begins");
  options.text("-f,--file", "FILE", file, "Put this file before the prompt; - is standard input");
  options.text("--system", "TEXT", framing.system, "The system message");
  options.flag("--raw", framing.raw, "Continue the text, with no chat template");
  options.text("--chat-template-file", "FILE", framing.template_file,
               "A Jinja template in place of the model's");
  generation.add_to(options);
  add_engine_options(options, model_options);
  options.parse();
  if (framing.raw && (framing.system || framing.template_file)) {
    throw UsageError("--raw cannot be combined with --system or --chat-template-file");
  }

  // First, so that a mistyped name is not reported only once a slow pipeline has ended.
  Model model(name, model_options);
  if (model.description().kind == ModelKind::encoder) {
    fail("{} is an encoder, which generates no text; try `burro embed`", name);
  }
  const std::optional<std::string> text = gather_prompt(argument, file);
  if (text && text->empty() && !framing.raw) {
    fail("the prompt is empty; give one as an argument or on standard input");
  }
  Conversation conversation(model, choose_template(model.checkpoint(), framing), framing.system,
                            generation);
  if (text) {
    conversation.answer(*text, conversation.prompt_for(*text));
  } else {
    chat(conversation);
  }
}

}  // namespace burro::cli
