#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

namespace burro {

// An index into a graph's values.
using ValueId = int32_t;

// In the place of an optional operand.
constexpr ValueId no_value = -1;

// An index into a graph's attention caches.
using CacheId = int32_t;

enum class NormKind { rms, layer };
enum class Activation { identity, silu, gelu_tanh, sigmoid };

// Which elements of a head turn together: i with i + half, or 2i with 2i + 1.
enum class Pairing { halves, adjacent };

// Ops are plain data. What each computes is spelled out in reference.cpp; back ends own kernels.
namespace ops {

using Operands = std::vector<ValueId*>;

struct Tokens {
  static constexpr std::string_view name = "tokens";
  static Operands operands() { return {}; }
};

struct Positions {
  static constexpr std::string_view name = "positions";
  static Operands operands() { return {}; }
};

// Rows of a constant table.
struct Gather {
  static constexpr std::string_view name = "gather";
  ValueId table;
  ValueId indices;
  Operands operands() { return {&table, &indices}; }
};

// input times the transpose of weight, which is [outputs, inputs].
struct MatMul {
  static constexpr std::string_view name = "matmul";
  ValueId input;
  ValueId weight;
  Operands operands() { return {&input, &weight}; }
};

// Normalises each stretch of a row that is as long as `weight`: the whole row, or each head.
struct Norm {
  static constexpr std::string_view name = "norm";
  ValueId input;
  ValueId weight;
  ValueId bias = no_value;
  NormKind kind;
  float epsilon;
  Operands operands() { return {&input, &weight, &bias}; }
};

// For each position, the cosines and then the sines of position * frequencies, times `amplitude`.
struct RotationTable {
  static constexpr std::string_view name = "rotation table";
  ValueId positions;
  ValueId frequencies;
  float amplitude;
  Operands operands() { return {&positions, &frequencies}; }
};

// Turns the first elements of every head, as many as `table` has columns.
struct Rope {
  static constexpr std::string_view name = "rope";
  ValueId input;
  ValueId table;
  int64_t head_size;
  Pairing pairing;
  Operands operands() { return {&input, &table}; }
};

// Writes each token's keys and values at its position. It has no output.
struct StoreKeyValue {
  static constexpr std::string_view name = "store key value";
  ValueId keys;
  ValueId values;
  CacheId cache;
  Operands operands() { return {&keys, &values}; }
};

// Each token attends to the cache up to its own position. Consecutive query heads share a KV head.
struct Attention {
  static constexpr std::string_view name = "attention";
  ValueId queries;
  CacheId cache;
  float scale;
  Operands operands() { return {&queries}; }
};

// Picks the `count` highest logits of a row, the first of equals. Its outputs are their indices and
// their shares of the softmax over all logits, or with `renormalize` over the picked ones.
struct Route {
  static constexpr std::string_view name = "route";
  ValueId logits;
  int64_t count;
  bool renormalize;
  Operands operands() { return {&logits}; }
};

// The sum over a token's choices of share * down(activation(gate(x)) * up(x)). Each weight holds a
// matrix for every expert.
struct Experts {
  static constexpr std::string_view name = "experts";
  ValueId input;
  ValueId choices;
  ValueId shares;
  ValueId gate;
  ValueId up;
  ValueId down;
  Activation activation;
  Operands operands() { return {&input, &choices, &shares, &gate, &up, &down}; }
};

// In both, `right` may be a constant vector, which then serves every row. In Multiply it may also
// have one element a row, which then serves every column.
struct Add {
  static constexpr std::string_view name = "add";
  ValueId left;
  ValueId right;
  Operands operands() { return {&left, &right}; }
};

struct Multiply {
  static constexpr std::string_view name = "multiply";
  ValueId left;
  ValueId right;
  Operands operands() { return {&left, &right}; }
};

struct Activate {
  static constexpr std::string_view name = "activate";
  ValueId input;
  Activation activation;
  Operands operands() { return {&input}; }
};

// Model code never writes the ops below: passes do.

// Keeps the rows of the tokens whose output is wanted.
struct SelectWanted {
  static constexpr std::string_view name = "select wanted";
  ValueId input;
  Operands operands() { return {&input}; }
};

// activation(x weight' + bias) * (x up_weight' + up_bias) + residual, without the absent parts.
struct Projection {
  ValueId weight;
  ValueId bias = no_value;
  Activation activation = Activation::identity;
  ValueId up_weight = no_value;
  ValueId up_bias = no_value;
  ValueId residual = no_value;
};

// Several projections of one input, which is normalised on the way in. One output for each.
struct Linear {
  static constexpr std::string_view name = "linear";
  ValueId input;
  std::optional<Norm> norm;  // its own `input` is unused
  std::vector<Projection> projections;
  Operands operands();
};

}  // namespace ops

using Op = std::variant<ops::Tokens, ops::Positions, ops::Gather, ops::MatMul, ops::Norm,
                        ops::RotationTable, ops::Rope, ops::StoreKeyValue, ops::Attention,
                        ops::Route, ops::Experts, ops::Add, ops::Multiply, ops::Activate,
                        ops::SelectWanted, ops::Linear>;

inline std::string_view name_of(const Op& op) {
  return std::visit([](const auto& any) { return any.name; }, op);
}

// The operands that are present, for a pass to redirect.
ops::Operands operands_of(Op& op);

std::vector<ValueId> inputs_of(Op op);

}  // namespace burro
