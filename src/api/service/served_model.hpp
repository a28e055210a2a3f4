#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "api/model/model.hpp"
#include "api/requests/prompter.hpp"
#include "api/service/recent_prompts.hpp"
#include "hub/store.hpp"

namespace burro {

// What the server's flags lay over every model's own defaults.
struct ServingDefaults {
  std::optional<TemplateSource> chat_template;
  std::string reasoning_field = "reasoning_content";  // in OpenAI's chat completions
  std::function<Completion(const Completion& models_own)> adjust;
};

// A model that requests can name. Any thread may use it, whether its weights are loaded or not.
class ServedModel {
 public:
  ServedModel(hub::StoredModel stored, const ModelOptions& options, ServingDefaults defaults);

  const std::string& name() const { return stored_.name; }
  const hub::StoredModel& stored() const { return stored_; }
  const Checkpoint& checkpoint() const { return model_.checkpoint(); }
  const ModelDescription& description() const { return model_.description(); }
  const std::vector<AdapterChoice>& adapters() const { return model_.adapters(); }
  const ServingDefaults& defaults() const { return defaults_; }

  // What it was opened for, in Ollama's words: "completion", "embedding" or "rerank".
  const char* capability() const;

  // What is served, which may be less than the model's own once it is loaded.
  int64_t context() const { return context_; }

  // These read the vocabulary and the template on first use.
  const Tokenizer& tokenizer();
  const Prompter& prompter();

  // With a new seed each time, and no input.
  Completion default_completion();

 private:
  friend class Service;
  friend class ModelRunner;

  hub::StoredModel stored_;
  ServingDefaults defaults_;
  ModelOutput output_;
  Model model_;
  bool forgets_;
  std::atomic<int64_t> context_;
  std::mutex text_mutex_;
  std::optional<Prompter> prompter_;
  std::optional<Completion> own_completion_;
  RecentPrompts recent_prompts_;
};

}  // namespace burro
