#include "graph/ops.hpp"

namespace burro {
namespace {

ops::Operands each_of(std::vector<ValueId>& inputs) {
  ops::Operands all;
  for (ValueId& input : inputs) {
    all.push_back(&input);
  }
  return all;
}

}  // namespace

ops::Operands ops::Tensorwise::operands() {
  return each_of(inputs);
}

ops::Operands ops::Training::operands() {
  return each_of(inputs);
}

ops::Operands ops::Handover::operands() {
  return each_of(inputs);
}

ops::Operands ops::Linear::operands() {
  Operands all{&input};
  if (norm) {
    all.insert(all.end(), {&norm->weight, &norm->bias});
  }
  for (Projection& part : projections) {
    all.insert(all.end(),
               {&part.weight, &part.bias, &part.up_weight, &part.up_bias, &part.residual});
  }
  return all;
}

bool keeps_state(const Op& op) {
  return std::holds_alternative<ops::StoreKeyValue>(op) ||
         std::holds_alternative<ops::CausalConvolution>(op) ||
         std::holds_alternative<ops::GatedScan>(op) ||
         std::holds_alternative<ops::SelectiveScan>(op) ||
         std::holds_alternative<ops::WkvScan>(op) || std::holds_alternative<ops::Training>(op);
}

ops::Operands operands_of(Op& op) {
  ops::Operands operands = std::visit([](auto& kind) { return kind.operands(); }, op);
  std::erase_if(operands, [](const ValueId* operand) { return *operand == no_value; });
  return operands;
}

std::vector<ValueId> inputs_of(Op op) {
  std::vector<ValueId> inputs;
  for (const ValueId* operand : operands_of(op)) {
    inputs.push_back(*operand);
  }
  return inputs;
}

}  // namespace burro
