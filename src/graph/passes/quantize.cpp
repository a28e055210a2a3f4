#include "graph/passes/quantize.hpp"

#include <set>

#include "base/error.hpp"
#include "tensor/codec.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

// The head decides every token directly, so rounding it costs the most quality.
constexpr ElementType least_head_type = ElementType::q6_k;

// A type with shorter blocks and no less precision.
ElementType fallback_of(ElementType type) {
  switch (type) {
    case ElementType::q4_k:
      return ElementType::q5_0;
    case ElementType::q5_k:
      return ElementType::q5_1;
    case ElementType::q6_k:
      return ElementType::q8_0;
    default:
      return ElementType::f16;
  }
}

ElementType type_for(const Weight& weight, bool is_head, ElementType type) {
  if (is_head && is_quantized(type) &&
      code_format(type).code_bits < code_format(least_head_type).code_bits) {
    type = least_head_type;
  }
  while (weight.columns() % traits(type).block_elements != 0) {
    type = fallback_of(type);
  }
  return type;
}

}  // namespace

void quantize_weights(Graph& graph, ElementType type) {
  std::set<ValueId> weights;
  ValueId tokens = no_value;
  ValueId head = no_value;
  for (const Node& node : graph.nodes) {
    const auto* gather = std::get_if<ops::Gather>(&node.op);
    if (const auto* product = std::get_if<ops::MatMul>(&node.op)) {
      weights.insert(product->weight);
      head = product->weight;
    } else if (std::holds_alternative<ops::Tokens>(node.op)) {
      tokens = node.outputs.front();
    } else if (gather != nullptr && gather->indices == tokens) {
      weights.insert(gather->table);
    }
  }
  for (const ValueId id : weights) {
    const Weight weight = graph.constant(id);
    if (is_quantized(weight.type())) {
      fail(
          "the model is quantized already ({} is {}), and rounding it again would lose quality; "
          "leave out --quant",
          weight.name(), traits(weight.type()).name);
    }
    Value& value = graph.values[id];
    value.type = type_for(weight, id == head, type);
    value.constant = converted(weight, value.type);
  }
}

}  // namespace burro
