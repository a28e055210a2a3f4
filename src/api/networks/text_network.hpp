#pragma once

#include <memory>

#include "api/networks/text_ports.hpp"
#include "models/description.hpp"

namespace burro {

struct NetworkStates;

// An ONNX file in the place of an architecture, so that the engine runs it like any other model.
// Its description's graph is only the head that follows the network, such as a pooling.
class TextNetwork {
 public:
  explicit TextNetwork(const Checkpoint& checkpoint);

  ModelOutput natural_output() const;
  ModelDescription describe(const Checkpoint& checkpoint, ModelOutput output) const;

  Footprint measure(const PlanOptions& options) const;
  std::unique_ptr<Plan> compile(Backend& backend, const Graph& head,
                                const PlanOptions& options) const;

 private:
  generic::Definition definition_;
  TextPorts ports_;
  std::shared_ptr<NetworkStates> states_;
};

}  // namespace burro
