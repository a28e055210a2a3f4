#include "api/service/served_model.hpp"

#include <utility>

#include "api/requests/stored_completion.hpp"
#include "text/template/special_token_texts.hpp"

namespace burro {

ServedModel::ServedModel(hub::StoredModel stored, const ModelOptions& options,
                         ServingDefaults defaults)
    : stored_(std::move(stored)),
      defaults_(std::move(defaults)),
      output_(options.output),
      model_(stored_.path.string(), options),
      forgets_(model_.memory_plan().footprint.state.forgets()),
      context_(model_.limits().wanted_context) {}

const char* ServedModel::capability() const {
  if (output_ == ModelOutput::tokens) {
    return "completion";
  }
  return output_ == ModelOutput::embedding ? "embedding" : "rerank";
}

const Tokenizer& ServedModel::tokenizer() {
  const std::lock_guard lock(text_mutex_);
  return model_.tokenizer();
}

const Prompter& ServedModel::prompter() {
  if (!model_.generates_text()) {
    fail("{} is an encoder, which generates no text; ask it for embeddings", name());
  }
  const std::lock_guard lock(text_mutex_);
  if (!prompter_) {
    const std::optional<TemplateSource>& given = defaults_.chat_template;
    prompter_.emplace(model_.tokenizer(),
                      given ? ChatTemplate(*given, read_special_token_texts(checkpoint()))
                            : load_chat_template(checkpoint()),
                      forgets_);
  }
  return *prompter_;
}

Completion ServedModel::default_completion() {
  const std::lock_guard lock(text_mutex_);
  if (!own_completion_) {
    own_completion_ = stored_completion(checkpoint(), stored_);
  }
  const Completion completion = with_fresh_seed(*own_completion_, stored_);
  return defaults_.adjust ? defaults_.adjust(completion) : completion;
}

}  // namespace burro
