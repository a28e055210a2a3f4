#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "api/model/model.hpp"
#include "api/requests/prompter.hpp"
#include "cli/arguments/generation_options.hpp"
#include "cli/arguments/template_options.hpp"
#include "hub/store.hpp"

namespace burro::cli {

// How a text becomes a prompt.
struct Framing {
  bool raw = false;
  std::optional<std::string> system;
  std::optional<std::filesystem::path> template_file;
  TemplateOptions variables;
};

// A model with the flags of `run`, for one prompt, a chat or a batch.
class Answerer {
 public:
  Answerer(Model& model, hub::StoredModel stored, Framing framing,
           const GenerationOptions& generation);

  // The flags over the model's defaults.
  Completion default_completion() const;

  // `text` as the turn after `earlier`, or without a template as a text to continue.
  Completion::Input input_for(std::vector<ChatMessage> earlier, const std::string& text) const;

  std::vector<Request> requests_for(const Completion& completion) const {
    return prompter_.requests_for(completion);
  }

  // Changes with all that an answer depends on, but for its own request.
  std::string identity() const;

  const Tokenizer& tokenizer() { return model_.tokenizer(); }

  // Both load the weights.
  Engine& engine() { return model_.engine(); }
  Model& model() { return model_; }
  Scheduler& scheduler() { return model_.scheduler(); }

 private:
  Model& model_;
  hub::StoredModel stored_;
  Framing framing_;
  const GenerationOptions& generation_;
  Completion defaults_;
  Prompter prompter_;
};

}  // namespace burro::cli
