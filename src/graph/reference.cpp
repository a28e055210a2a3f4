#include "graph/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

namespace burro {
namespace {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

double activated(double x, Activation activation) {
  constexpr double gelu_cubic = 0.044715;
  switch (activation) {
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::gelu_tanh:
      return x / 2 *
             (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + gelu_cubic * x * x * x)));
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::identity:
      break;
  }
  return x;
}

Row activated(Row row, Activation activation) {
  for (double& x : row) {
    x = activated(x, activation);
  }
  return row;
}

// An empty `right` is an absent operand, and a short one repeats.
template <class Combine>
Row combined(Row left, const Row& right, Combine combine) {
  for (size_t index = 0; !right.empty() && index < left.size(); ++index) {
    left[index] = combine(left[index], right[index % right.size()]);
  }
  return left;
}

double dot(const double* left, const double* right, size_t count) {
  return std::inner_product(left, left + count, right, 0.0);
}

Row product(std::span<const double> matrix, const Row& input) {
  Row output(matrix.size() / input.size());
  for (size_t index = 0; index < output.size(); ++index) {
    output[index] = dot(input.data(), &matrix[index * input.size()], input.size());
  }
  return output;
}

Row softmax(Row scores) {
  const double highest = *std::ranges::max_element(scores);
  for (double& score : scores) {
    score = std::exp(score - highest);
  }
  const double sum = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) {
    score /= sum;
  }
  return scores;
}

// Runs the graph a token at a time, so each value is a single row.
class Evaluator {
 public:
  explicit Evaluator(const Graph& graph)
      : graph_(graph), rows_(graph.values.size()), keys_(graph.caches.size()), values_(keys_) {
    for (size_t id = 0; id < rows_.size(); ++id) {
      if (const std::optional<Weight>& constant = graph.values[id].constant) {
        const std::vector<float> floats = constant->to_floats();
        rows_[id].assign(floats.begin(), floats.end());
      }
    }
  }

  Row next(Token token) {
    token_ = token;
    for (const Node& node : graph_.nodes) {
      const Rows results = std::visit([this](const auto& op) { return evaluate(op); }, node.op);
      for (size_t index = 0; index < results.size(); ++index) {
        rows_[node.outputs[index]] = results[index];
      }
    }
    ++position_;
    return rows_[graph_.output];
  }

 private:
  const Row& row(ValueId id) const { return id == no_value ? absent_ : rows_[id]; }

  Row affine(const Row& input, ValueId weight, ValueId bias) const {
    return combined(product(row(weight), input), row(bias), std::plus());
  }

  Row normalised(const Row& input, const ops::Norm& norm) const {
    const auto size = static_cast<int64_t>(row(norm.weight).size());
    Row output;
    for (auto begin = input.begin(); begin != input.end(); begin += size) {
      Row group(begin, begin + size);
      if (norm.kind == NormKind::layer) {
        const double mean = std::accumulate(group.begin(), group.end(), 0.0) / size;
        group = combined(group, {mean}, std::minus());
      }
      const double spread = std::sqrt(dot(group.data(), group.data(), size) / size + norm.epsilon);
      group = combined(group, {spread}, std::divides());
      group = combined(group, row(norm.weight), std::multiplies());
      group = combined(group, row(norm.bias), std::plus());
      output.insert(output.end(), group.begin(), group.end());
    }
    return output;
  }

  Rows evaluate(const ops::Tokens& /*op*/) const { return {Row(1, token_)}; }
  Rows evaluate(const ops::Positions& /*op*/) const { return {Row(1, position_)}; }
  Rows evaluate(const ops::SelectWanted& op) const { return {row(op.input)}; }
  Rows evaluate(const ops::Norm& op) const { return {normalised(row(op.input), op)}; }

  Rows evaluate(const ops::MatMul& op) const {
    return {affine(row(op.input), op.weight, no_value)};
  }

  Rows evaluate(const ops::Add& op) const {
    return {combined(row(op.left), row(op.right), std::plus())};
  }

  Rows evaluate(const ops::Multiply& op) const {
    return {combined(row(op.left), row(op.right), std::multiplies())};
  }

  Rows evaluate(const ops::Activate& op) const { return {activated(row(op.input), op.activation)}; }

  Rows evaluate(const ops::Gather& op) const {
    const int64_t columns = graph_.constant(op.table).columns();
    const auto begin = row(op.table).begin() + std::lround(row(op.indices)[0]) * columns;
    return {Row(begin, begin + columns)};
  }

  Rows evaluate(const ops::RotationTable& op) const {
    const Row& frequencies = row(op.frequencies);
    Row table(2 * frequencies.size());
    for (size_t index = 0; index < frequencies.size(); ++index) {
      const double angle = row(op.positions)[0] * frequencies[index];
      table[index] = op.amplitude * std::cos(angle);
      table[frequencies.size() + index] = op.amplitude * std::sin(angle);
    }
    return {table};
  }

  Rows evaluate(const ops::Rope& op) const {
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

  Rows evaluate(const ops::StoreKeyValue& op) {
    keys_[op.cache].push_back(row(op.keys));
    values_[op.cache].push_back(row(op.values));
    return {};
  }

  Rows evaluate(const ops::Attention& op) const {
    const CacheShape& shape = graph_.caches[op.cache];
    const int64_t heads = graph_.width(op.queries) / shape.key_size;
    Row output(heads * shape.value_size);
    for (int64_t head = 0; head < heads; ++head) {
      const int64_t shared = head / (heads / shape.heads);
      const double* query = &row(op.queries)[head * shape.key_size];
      Row scores;
      for (const Row& key : keys_[op.cache]) {
        scores.push_back(op.scale * dot(query, &key[shared * shape.key_size], shape.key_size));
      }
      const Row weights = softmax(scores);
      for (size_t position = 0; position < weights.size(); ++position) {
        const double* value = &values_[op.cache][position][shared * shape.value_size];
        for (int64_t index = 0; index < shape.value_size; ++index) {
          output[head * shape.value_size + index] += weights[position] * value[index];
        }
      }
    }
    return {output};
  }

  Rows evaluate(const ops::Route& op) const {
    Row left = softmax(row(op.logits));
    Row choices;
    Row shares;
    while (std::ssize(choices) < op.count) {
      const auto best = std::ranges::max_element(left);
      choices.push_back(best - left.begin());
      shares.push_back(std::exchange(*best, -1));
    }
    const double total = op.renormalize ? std::accumulate(shares.begin(), shares.end(), 0.0) : 1;
    return {choices, combined(shares, {total}, std::divides())};
  }

  Rows evaluate(const ops::Experts& op) const {
    const Row& input = row(op.input);
    Row output(input.size());
    for (size_t choice = 0; choice < row(op.choices).size(); ++choice) {
      const auto apply = [&](ValueId stack, const Row& vector) {
        const size_t size = row(stack).size() / graph_.values[stack].shape[0];
        return product({&row(stack)[std::lround(row(op.choices)[choice]) * size], size}, vector);
      };
      const Row gate = activated(apply(op.gate, input), op.activation);
      const Row down = apply(op.down, combined(gate, apply(op.up, input), std::multiplies()));
      output = combined(output, combined(down, {row(op.shares)[choice]}, std::multiplies()),
                        std::plus());
    }
    return {output};
  }

  Rows evaluate(const ops::Linear& op) const {
    const Row input = op.norm ? normalised(row(op.input), *op.norm) : row(op.input);
    Rows outputs;
    for (const ops::Projection& part : op.projections) {
      Row output = activated(affine(input, part.weight, part.bias), part.activation);
      if (part.up_weight != no_value) {
        output = combined(output, affine(input, part.up_weight, part.up_bias), std::multiplies());
      }
      outputs.push_back(combined(output, row(part.residual), std::plus()));
    }
    return outputs;
  }

  const Graph& graph_;
  Rows rows_;  // by value; a constant is flattened
  std::vector<Rows> keys_;
  std::vector<Rows> values_;
  Row absent_;
  Token token_ = 0;
  int position_ = 0;
};

}  // namespace

Rows evaluate_reference(const Graph& graph, std::span<const Token> tokens) {
  Evaluator evaluator(graph);
  Rows outputs;
  for (const Token token : tokens) {
    outputs.push_back(evaluator.next(token));
  }
  return outputs;
}

}  // namespace burro
