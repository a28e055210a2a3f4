#include "api/model/model_files.hpp"

#include "api/networks/text_network.hpp"
#include "base/error.hpp"
#include "hub/hub.hpp"
#include "models/sentence_modules.hpp"

namespace burro {

Checkpoint open_model_files(std::string_view name, CheckpointParts parts) {
  const hub::LocateOptions options{.without_weights = parts == CheckpointParts::settings_only};
  return open_checkpoint(hub::locate_model(name, options), parts);
}

ModelOutput natural_output(const Checkpoint& checkpoint) {
  if (!checkpoint.network.empty()) {
    return TextNetwork(checkpoint).natural_output();
  }
  try {
    describe_model(checkpoint, ModelOutput::classes);
    return ModelOutput::classes;
  } catch (const Error&) {
    // A decoder that embeds may come without a head.
    if (has_sentence_modules(checkpoint)) {
      describe_model(checkpoint, ModelOutput::embedding);
      return ModelOutput::embedding;
    }
    const ModelDescription description = describe_model(checkpoint);
    const bool has_pooling =
        checkpoint.settings.find<int64_t>(description.architecture + ".pooling_type") > 0;
    return description.kind == ModelKind::encoder || has_pooling ? ModelOutput::embedding
                                                                 : ModelOutput::tokens;
  }
}

}  // namespace burro
