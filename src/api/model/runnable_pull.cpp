#include "api/model/runnable_pull.hpp"

#include "base/error.hpp"
#include "models/description.hpp"

namespace burro {
namespace {

// A model with no other setting always fails, but first of all for its architecture.
void check_architecture(std::string_view name, const std::string& architecture, bool is_gguf) {
  Checkpoint sketch{
      is_gguf ? CheckpointFormat::gguf : CheckpointFormat::hugging_face, {}, Metadata("the hub")};
  sketch.settings.set(is_gguf ? "general.architecture" : "model_type", architecture);
  try {
    describe_model(sketch);
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("unknown architecture") != std::string_view::npos) {
      fail(
          "{} has the architecture \"{}\", which burro does not run; `burro pull --force` "
          "downloads it anyway",
          name, architecture);
    }
  }
}

}  // namespace

hub::StoredModel pull_runnable_model(std::string_view name, const hub::PullProgress& progress,
                                     hub::PullOptions options) {
  options.check_architecture = [name](const std::string& architecture, bool is_gguf) {
    check_architecture(name, architecture, is_gguf);
  };
  return hub::pull_model(name, progress, options);
}

}  // namespace burro
