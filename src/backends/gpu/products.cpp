#include <optional>
#include <vector>

#include "backends/gpu/steps.hpp"

namespace burro::gpu {
namespace {

// Up to this many tokens for each matrix, reading it again for each beats a tile that is mostly
// idle.
constexpr int64_t most_vector_tokens = 8;

struct Operands {
  Stretch input;
  Stretch output;
  int64_t tokens;
  Stretch residual;
  Stretch choices;
};

// One matrix with its epilogue.
class Product {
 public:
  Product(Workspace& workspace, ValueId weight, ValueId bias, Activation activation, uint flags)
      : device_(&workspace.device()),
        matrix_(&workspace.matrix(weight)),
        bias_(workspace.vector(bias)),
        parameters_(matrix_->layout.parameters) {
    parameters_.flags |= flags | (bias != no_value ? has_bias : 0);
    parameters_.activation = static_cast<uint>(activation);
    parameters_.input_stride = stride_for(parameters_.columns) / 4;
    parameters_.output_stride = stride_for(parameters_.rows);
    parameters_.token_choices = 1;
    parameters_.choices_of_an_input = 1;
  }

  void choose_by(const ChoiceParameters& choices, bool is_inward, float limit) {
    parameters_.experts = choices.experts;
    parameters_.token_choices = choices.token_choices;
    parameters_.choice_stride = choices.choice_stride;
    parameters_.choices_of_an_input = is_inward ? choices.token_choices : 1;
    parameters_.limit = is_inward ? limit : 0;
  }

  bool uses_tiles(int64_t tokens) const {
    return tokens > most_vector_tokens * matrix_->layout.matrices;
  }

  void operator()(const Operands& operands) const {
    ProductParameters parameters = parameters_;
    parameters.tokens = operands.tokens;
    const std::array<int64_t, 3> tiles{
        divide_rounding_up(parameters.rows, tile_side),
        divide_rounding_up(operands.tokens / parameters.token_choices, tile_side),
        matrix_->layout.matrices};
    const std::array<int64_t, 3> panels{matrix_->layout.matrix_panels, operands.tokens, 1};
    const bool is_tiled = uses_tiles(operands.tokens);
    device_->launch({.kernel = is_tiled ? Kernel::tile_product : Kernel::vector_product,
                     .variant = matrix_->layout.variant,
                     .groups = is_tiled ? tiles : panels,
                     .buffers = {matrix_->buffer.whole(), operands.input, operands.output, bias_,
                                 operands.residual, operands.choices},
                     .parameters = bytes_of(parameters)});
  }

 private:
  Device* device_;
  const Matrix* matrix_;
  Stretch bias_;
  ProductParameters parameters_;
};

class LinearStep {
 public:
  LinearStep(Workspace& workspace, const Node& node, const ops::Linear& op)
      : workspace_(&workspace), input_(op.input) {
    if (op.norm) {
      norm_ = bind_norm(workspace, *op.norm, workspace.graph().width(op.input));
    }
    for (size_t index = 0; index < op.projections.size(); ++index) {
      const ops::Projection& part = op.projections[index];
      const bool has_up = part.up_weight != no_value;
      if (has_up) {
        parts_.push_back({{workspace, part.up_weight, part.up_bias, Activation::identity, 0},
                          node.outputs[index]});
      }
      const uint flags =
          (has_up ? multiplies_output : 0) | (part.residual != no_value ? has_residual : 0);
      parts_.push_back({{workspace, part.weight, part.bias, part.activation, flags},
                        node.outputs[index],
                        part.residual});
    }
  }

  void operator()(const Rows& rows) const {
    Stretch input = workspace_->value(input_, rows);
    if (norm_) {
      norm_(input, workspace_->temporary(Temporary::inner), rows.count);
      input = workspace_->temporary(Temporary::inner);
    }
    for (const Part& part : parts_) {
      part.product({input, workspace_->value(part.output, rows), rows.count,
                    workspace_->value(part.residual, rows)});
    }
  }

 private:
  struct Part {
    Product product;
    ValueId output;
    ValueId residual = no_value;
  };

  Workspace* workspace_;
  ValueId input_;
  std::function<void(Stretch, Stretch, int64_t)> norm_;
  std::vector<Part> parts_;
};

// Every choice gets a row of its own in the temporaries, and those of a token are then added up.
class ExpertsStep {
 public:
  ExpertsStep(Workspace& workspace, const Node& node, const ops::Experts& op)
      : workspace_(&workspace),
        op_(op),
        output_(node.outputs[0]),
        choices_{.experts = static_cast<uint>(workspace.graph().values[op.gate].shape.front()),
                 .token_choices = static_cast<uint>(workspace.graph().width(op.choices)),
                 .choice_stride = workspace.stride(op.choices),
                 .width = static_cast<uint>(workspace.graph().width(output_)),
                 .stride = workspace.stride(output_)},
        down_(workspace, op.down, op.down_bias, Activation::identity, 0) {
    if (op.up != no_value) {
      inwards_.emplace_back(workspace, op.up, op.up_bias, op.up_activation, 0);
    }
    inwards_.emplace_back(workspace, op.gate, op.gate_bias, op.activation,
                          op.up != no_value ? multiplies_output : 0);
    for (Product& inward : inwards_) {
      inward.choose_by(choices_, true, op.limit);
    }
    down_.choose_by(choices_, false, op.limit);
  }

  void operator()(const Rows& rows) const {
    ChoiceParameters parameters = choices_;
    parameters.tokens = rows.count;
    const int64_t count = rows.count * parameters.token_choices;
    const Stretch chosen = workspace_->value(op_.choices, rows);
    const Stretch inner = workspace_->temporary(Temporary::inner);
    const Stretch results = workspace_->temporary(Temporary::results);
    const Stretch order =
        down_.uses_tiles(count) ? workspace_->temporary(Temporary::lists) : chosen;
    if (down_.uses_tiles(count)) {
      workspace_->device().launch({.kernel = Kernel::sort_choices,
                                   .groups = {groups_for(parameters.experts), 1, 1},
                                   .buffers = {chosen, order},
                                   .parameters = bytes_of(parameters)});
    }
    for (const Product& inward : inwards_) {
      inward({workspace_->value(op_.input, rows), inner, count, {}, order});
    }
    down_({inner, results, count, {}, order});
    workspace_->device().launch({.kernel = Kernel::mix_experts,
                                 .groups = {groups_for(parameters.width), rows.count, 1},
                                 .buffers = {results, chosen, workspace_->value(op_.shares, rows),
                                             workspace_->value(output_, rows)},
                                 .parameters = bytes_of(parameters)});
  }

 private:
  Workspace* workspace_;
  ops::Experts op_;
  ValueId output_;
  ChoiceParameters choices_;
  std::vector<Product> inwards_;
  Product down_;
};

}  // namespace

TemporaryBytes temporary_bytes(const Graph& graph, const Node& node, int64_t batch_rows) {
  const auto bytes_for = [&](int64_t width) {
    return byte_size(ElementType::f32, batch_rows * stride_for(width));
  };
  if (const auto* experts = std::get_if<ops::Experts>(&node.op)) {
    const int64_t choices = graph.width(experts->choices);
    const int64_t count = graph.values[experts->gate].shape.front();
    return {choices * bytes_for(graph.constant(experts->down).columns()),
            choices * bytes_for(graph.width(node.outputs[0])),
            byte_size(ElementType::i32, count * (batch_rows + 1))};
  }
  const auto* linear = std::get_if<ops::Linear>(&node.op);
  return {linear != nullptr && linear->norm ? bytes_for(graph.width(linear->input)) : 0};
}

Step make_step(Workspace& workspace, const Node& node, const ops::Linear& op) {
  return LinearStep(workspace, node, op);
}

Step make_step(Workspace& workspace, const Node& node, const ops::Experts& op) {
  return ExpertsStep(workspace, node, op);
}

}  // namespace burro::gpu
