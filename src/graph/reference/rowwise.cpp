#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "graph/reference/evaluator.hpp"

namespace burro::reference {
namespace {

constexpr double out_of_the_running = -std::numeric_limits<double>::infinity();

// The indices of the highest, the first of equals.
Row highest(Row scores, int64_t count) {
  Row indices;
  while (std::ssize(indices) < count) {
    const auto best = std::ranges::max_element(scores);
    indices.push_back(best - scores.begin());
    *best = out_of_the_running;
  }
  return indices;
}

Row picked(const Row& row, const Row& indices) {
  Row elements;
  elements.reserve(indices.size());
  for (const double index : indices) {
    elements.push_back(row[std::lround(index)]);
  }
  return elements;
}

Row within_best_groups(const Row& scores, const ops::Route& op) {
  const int64_t size = std::ssize(scores) / op.groups;
  const int64_t counted = std::min<int64_t>(size, op.scoring == Scoring::sigmoid ? 2 : 1);
  Row merits;
  for (int64_t group = 0; group < op.groups; ++group) {
    const Row members = part(scores, group, size);
    merits.push_back(sum(picked(members, highest(members, counted))));
  }
  Row kept(scores.size(), out_of_the_running);
  for (const double group : highest(merits, op.chosen_groups)) {
    std::copy_n(&scores[std::lround(group) * size], size, &kept[std::lround(group) * size]);
  }
  return kept;
}

Rows without_weak(Row choices, Row shares, double least_share) {
  if (least_share == 0) {
    return {choices, shares};
  }
  const double whole = sum(shares);
  const double least = least_share * std::ranges::max(shares);
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    if (shares[choice] < least) {
      choices[choice] = no_expert;
      shares[choice] = 0;
    }
  }
  return {choices, scaled(shares, whole / sum(shares))};
}

}  // namespace

Row Evaluator::affine(const Row& input, ValueId weight, ValueId bias) const {
  return combined(product(row(weight), input), row(bias), std::plus());
}

Rows Evaluator::evaluate(const ops::Tokens& /*op*/) const {
  return {Row(1, tokens_[position_])};
}

Rows Evaluator::evaluate(const ops::Positions& /*op*/) const {
  return {Row(1, position_)};
}

Rows Evaluator::evaluate(const ops::Segments& /*op*/) {
  return {Row(1, 0)};
}

Rows Evaluator::evaluate(const ops::AdapterScale& op) {
  return {Row(1, op.usual)};
}

Rows Evaluator::evaluate(const ops::Gather& op) const {
  const int64_t columns = graph_.constant(op.table).columns();
  return {part(row(op.table), std::lround(row(op.indices)[0]), columns)};
}

Rows Evaluator::evaluate(const ops::MatMul& op) const {
  return {affine(row(op.input), op.weight, no_value)};
}

Rows Evaluator::evaluate(const ops::MatMulByHead& op) const {
  const Shape& shape = graph_.values[op.weight].shape;
  Row output;
  for (int64_t head = 0; head < shape[0]; ++head) {
    const Row matrix = part(row(op.weight), head, shape[1] * shape[2]);
    append(output, product(matrix, part(row(op.input), head, shape[2])));
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::Norm& op) const {
  return {normalised(row(op.input), op, row(op.weight), row(op.bias))};
}

Rows Evaluator::evaluate(const ops::RotationTable& op) const {
  const Row& frequencies = row(op.frequencies);
  Row table(2 * frequencies.size());
  for (size_t index = 0; index < frequencies.size(); ++index) {
    const double angle = row(op.positions)[0] * frequencies[index];
    table[index] = op.amplitude * std::cos(angle);
    table[frequencies.size() + index] = op.amplitude * std::sin(angle);
  }
  return {table};
}

Rows Evaluator::evaluate(const ops::Rope& op) const {
  const Row& input = row(op.input);
  const Row& table = row(op.table);
  const size_t pairs = table.size() / 2;
  const bool adjacent = op.pairing == Pairing::adjacent;
  Row output = input;
  for (size_t head = 0; head < input.size(); head += op.head_size) {
    for (size_t pair = 0; pair < pairs; ++pair) {
      const size_t first = head + (adjacent ? 2 * pair : pair);
      const size_t second = first + (adjacent ? 1 : pairs);
      output[first] = input[first] * table[pair] - input[second] * table[pairs + pair];
      output[second] = input[second] * table[pair] + input[first] * table[pairs + pair];
    }
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::Route& op) const {
  const Row scores = op.scoring == Scoring::softmax
                         ? softmax(row(op.logits))
                         : activated(row(op.logits), Activation::sigmoid);
  const Row preferred = combined(scores, row(op.preferences), std::plus());
  const Row choices = highest(within_best_groups(preferred, op), op.count);
  const double total = op.renormalize ? sum(picked(scores, choices)) : 1;
  const Row shares = picked(combined(scores, row(op.scales), std::multiplies()), choices);
  return without_weak(choices, scaled(shares, 1 / total), op.least_share);
}

Rows Evaluator::evaluate(const ops::Experts& op) const {
  Row output(row(op.input).size());
  for (size_t choice = 0; choice < row(op.choices).size(); ++choice) {
    const int64_t expert = std::lround(row(op.choices)[choice]);
    const double share = row(op.shares)[choice];
    if (expert == no_expert) {
      continue;
    }
    const auto apply = [&](ValueId stack, ValueId biases, const Row& vector) {
      const Shape& shape = graph_.values[stack].shape;
      return combined(product(part(row(stack), expert, shape[1] * shape[2]), vector),
                      part(row(biases), expert, shape[1]), std::plus());
    };
    const Row input = scaled(row(op.input), op.shares_scale_inputs ? share : 1);
    Row inner = clamped(activated(apply(op.gate, op.gate_bias, input), op.activation), op.limit);
    if (op.up != no_value) {
      const Row up = activated(apply(op.up, op.up_bias, input), op.up_activation);
      inner = combined(inner, clamped(up, op.limit), std::multiplies());
    }
    const Row down = apply(op.down, op.down_bias, inner);
    output = combined(output, scaled(down, op.shares_scale_inputs ? 1 : share), std::plus());
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::Temperature& op) const {
  const double periods = std::floor((row(op.positions)[0] + op.offset) / op.period);
  return {{1 + op.slope * std::log1p(periods)}};
}

Rows Evaluator::evaluate(const ops::Clamp& op) const {
  return {clamped(row(op.input), op.limit)};
}

Rows Evaluator::evaluate(const ops::Slice& op) const {
  const auto begin = row(op.input).begin() + op.first;
  return {Row(begin, begin + op.count)};
}

Rows Evaluator::evaluate(const ops::JoinHeads& op) const {
  Row output;
  for (int64_t head = 0; head < op.heads; ++head) {
    append(output, part(row(op.left), head, graph_.width(op.left) / op.heads));
    append(output, part(row(op.right), head, graph_.width(op.right) / op.heads));
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::SumHeads& op) const {
  Row output;
  for (int64_t head = 0; head < op.heads; ++head) {
    output.push_back(sum(part(row(op.input), head, graph_.width(op.input) / op.heads)));
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::Add& op) const {
  return {combined(row(op.left), row(op.right), std::plus())};
}

Rows Evaluator::evaluate(const ops::Subtract& op) const {
  return {combined(row(op.left), row(op.right), std::minus())};
}

Rows Evaluator::evaluate(const ops::Multiply& op) const {
  Row output = row(op.left);
  const size_t stretch = output.size() / row(op.right).size();
  for (size_t index = 0; index < output.size(); ++index) {
    output[index] *= row(op.right)[index / stretch];
  }
  return {output};
}

Rows Evaluator::evaluate(const ops::SoftCap& op) const {
  return {capped(row(op.input), op.cap)};
}

Rows Evaluator::evaluate(const ops::Activate& op) const {
  return {activated(row(op.input), op.activation)};
}

Rows Evaluator::evaluate(const ops::SelectWanted& op) const {
  return {row(op.input)};
}

Rows Evaluator::evaluate(const ops::Linear& op) const {
  const Row input =
      op.norm ? normalised(row(op.input), *op.norm, row(op.norm->weight), row(op.norm->bias))
              : row(op.input);
  Rows outputs;
  for (const ops::Projection& projection : op.projections) {
    Row output =
        activated(affine(input, projection.weight, projection.bias), projection.activation);
    if (projection.up_weight != no_value) {
      const Row up = affine(input, projection.up_weight, projection.up_bias);
      output = combined(output, up, std::multiplies());
    }
    outputs.push_back(combined(output, row(projection.residual), std::plus()));
  }
  return outputs;
}

}  // namespace burro::reference
