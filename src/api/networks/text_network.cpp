#include "api/networks/text_network.hpp"

#include "api/networks/text_plans.hpp"
#include "base/error.hpp"
#include "onnx/importer.hpp"

namespace burro {
namespace {

TextPorts read_ports(const generic::Definition& definition, const Checkpoint& checkpoint) {
  try {
    return TextPorts(definition);
  } catch (const Error& error) {
    fail("{} is not a text model, since {}; `burro infer` runs any network",
         checkpoint.network.string(), error.what());
  }
}

}  // namespace

TextNetwork::TextNetwork(const Checkpoint& checkpoint)
    : definition_(onnx::import_file(checkpoint.network)),
      ports_(read_ports(definition_, checkpoint)),
      states_(std::make_shared<NetworkStates>(ports_.width)) {}

ModelOutput TextNetwork::natural_output() const {
  if (ports_.is_decoder()) {
    return ModelOutput::tokens;
  }
  return definition_.outputs.front().name == "logits" ? ModelOutput::classes
                                                      : ModelOutput::embedding;
}

ModelDescription TextNetwork::describe(const Checkpoint& checkpoint, ModelOutput output) const {
  const std::string file = checkpoint.network.string();
  if (natural_output() == ModelOutput::classes && ports_.has_row_for_each_token) {
    fail("{} gives logits for each token, but takes no past keys and values; export it with them",
         file);
  }
  if (output != natural_output() && output != ModelOutput::tokens) {
    fail("{} gives no {}", file, output == ModelOutput::classes ? "classes" : "embeddings");
  }
  const Weight states("states", ElementType::f32, {NetworkStates::most_rows, ports_.width},
                      states_);
  return describe_network_head(
      checkpoint, output, ports_.is_decoder() ? ModelKind::decoder : ModelKind::encoder, states);
}

// It cannot page its weights, so one step needs them all.
Footprint TextNetwork::measure(const PlanOptions& options) const {
  const int64_t weights = definition_.weight_bytes;
  return {weights, weights, weights,
          byte_size(ElementType::f32, step_tokens(ports_, options) * ports_.width),
          state_sizes_of(ports_)};
}

std::unique_ptr<Plan> TextNetwork::compile(Backend& backend, const Graph& head,
                                           const PlanOptions& options) const {
  generic::Network network(definition_, backend);
  if (ports_.is_decoder()) {
    return make_decoder_plan(std::move(network), ports_, options);
  }
  return make_encoder_plan(std::move(network), ports_, backend.compile(head, options), states_);
}

}  // namespace burro
