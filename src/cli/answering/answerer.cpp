#include "cli/answering/answerer.hpp"

#include <utility>

#include "api/requests/stored_completion.hpp"
#include "base/log.hpp"
#include "base/text_file.hpp"

namespace burro::cli {
namespace {

std::optional<ChatTemplate> choose_template(const Checkpoint& checkpoint,
                                            const hub::StoredModel& stored,
                                            const Framing& framing) {
  if (framing.raw) {
    return std::nullopt;
  }
  std::optional<ChatTemplate> chat_template = load_chat_template(checkpoint, framing.template_file);
  if (!chat_template && (framing.system || stored.system)) {
    fail("{} needs a chat template, and the model has none; give one with --chat-template-file",
         framing.system ? "--system" : "Ollama's system prompt");
  }
  if (!chat_template) {
    log::info("This model has no chat template, so it continues your text.");
  }
  return chat_template;
}

}  // namespace

Answerer::Answerer(Model& model, hub::StoredModel stored, Framing framing,
                   const GenerationOptions& generation)
    : model_(model),
      stored_(std::move(stored)),
      framing_(std::move(framing)),
      generation_(generation),
      defaults_(stored_completion(model.checkpoint(), stored_)),
      prompter_(model.tokenizer(), choose_template(model.checkpoint(), stored_, framing_),
                model.memory_plan().footprint.state.forgets()) {
  defaults_.template_variables = framing_.variables.variables();
  if (framing_.system) {
    defaults_.system = framing_.system;
  }
}

Completion Answerer::default_completion() const {
  return generation_.completion(with_fresh_seed(defaults_, stored_));
}

Completion::Input Answerer::input_for(std::vector<ChatMessage> earlier,
                                      const std::string& text) const {
  if (!prompter_.has_template()) {
    return text;
  }
  earlier.push_back({"user", text});
  return make_chat_request(earlier);
}

std::string Answerer::identity() const {
  return fmt::format("{} {} {} {} {} {} {} {}", model_.identity(), model_.limits().wanted_context,
                     framing_.raw, defaults_.system.value_or(""),
                     framing_.template_file ? read_text(*framing_.template_file) : "",
                     framing_.variables.identity(), stored_.parameters,
                     generation_.identity(defaults_));
}

}  // namespace burro::cli
