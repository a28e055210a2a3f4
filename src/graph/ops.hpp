#pragma once

#include <cstdint>
#include <memory>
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

// A shape's first dimension may be ragged: its length is known only when a batch arrives.
constexpr int64_t token_axis = -1;   // a row for every token of the batch
constexpr int64_t wanted_axis = -2;  // a row for every token whose output is wanted
constexpr int64_t source_axis = -3;  // a row for every token that an encoder reads for a decoder

// `length` divides by the Euclidean length, where `rms` divides by the root of the mean square.
enum class NormKind { rms, layer, length };

enum class Activation {
  identity,
  silu,
  gelu_tanh,
  gelu_erf,
  sigmoid,
  tanh,
  relu,
  relu_squared,
  softplus,
  exp,
  // The two sides of gpt-oss's gate.
  clamped_silu,
  clamped_plus_one,
};

constexpr Activation last_activation = Activation::clamped_plus_one;
constexpr int max_convolution_taps = 16;
constexpr float activation_clamp = 7;
constexpr float clamped_silu_slope = 1.702F;

// What a token attends to.
enum class Reach {
  earlier,     // the positions up to its own
  chunk,       // the same, from the last multiple of the cache's window on
  everything,  // its whole sequence, which must come in one step
  source,      // all of its sequence's source
};

// Which key head serves head h of n, if there are k: h / (n / k), or h % k.
enum class HeadOrder { grouped, cyclic };

// In the place of a choice that was dropped.
constexpr int32_t no_expert = -1;

enum class Scoring { softmax, sigmoid };
enum class Pooling { mean, maximum, first };

// Which elements of a head turn together: i with i + half, or 2i with 2i + 1.
enum class Pairing { halves, adjacent };

class Partner;
struct TensorOp;
struct TrainingOp;

// Ops are plain data. What each computes is spelled out in reference/; back ends own kernels.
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

// 0 for the tokens of a pair's first text, and 1 for those of its second.
struct Segments {
  static constexpr std::string_view name = "segments";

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

// The same with a matrix for each head of the input: weight is [heads, outputs, inputs].
struct MatMulByHead {
  static constexpr std::string_view name = "matmul by head";

  ValueId input;
  ValueId weight;

  Operands operands() { return {&input, &weight}; }
};

// Normalises each stretch of `size` elements. The weight and the bias are optional, and as long as
// one stretch or as the row.
struct Norm {
  static constexpr std::string_view name = "norm";

  ValueId input;
  ValueId weight = no_value;
  ValueId bias = no_value;
  NormKind kind;
  float epsilon;
  int64_t size;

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

// One column: 1 + slope * ln(1 + floor((position + offset) / period)). It sharpens late queries.
struct Temperature {
  static constexpr std::string_view name = "temperature";

  ValueId positions;
  float slope;
  int64_t period;
  int64_t offset = 0;

  Operands operands() { return {&positions}; }
};

// Writes each token's keys and values at its position. It has no output.
struct StoreKeyValue {
  static constexpr std::string_view name = "store key value";
  ValueId keys;
  ValueId values;
  CacheId cache;
  Operands operands() { return {&keys, &values}; }
};

// Each token attends to the cache, or to its last `window` positions if it has one. Consecutive
// query heads share a KV head.
struct Attention {
  static constexpr std::string_view name = "attention";

  ValueId queries;
  CacheId cache;
  float scale;
  Reach reach = Reach::earlier;
  int64_t radius = 0;  // unless 0, a token that reaches everything sees this far on each side
  float cap = 0;       // unless 0, scaled scores go through SoftCap
  // A constant [heads, 2n + 1] that is added to the scores: column n + d is for a key that comes d
  // after the query, and the outer columns serve all greater distances.
  ValueId distance_biases = no_value;
  // One more score for each head, which has no value and only takes a share of the softmax.
  ValueId sinks = no_value;

  Operands operands() { return {&queries, &distance_biases, &sinks}; }
};

// Scores a row's experts and picks the `count` highest, the first of equals. Its outputs are their
// indices and their shares: their scores, with `renormalize` over their sum, times `scales`.
struct Route {
  static constexpr std::string_view name = "route";

  ValueId logits;
  int64_t count;
  bool renormalize;
  Scoring scoring = Scoring::softmax;
  ValueId preferences = no_value;  // added to the scores, for the choice alone
  ValueId scales = no_value;       // one for each expert
  // Only the best `chosen_groups` take part. A group is as good as its highest score, or with
  // sigmoid scores as its two highest together.
  int64_t groups = 1;
  int64_t chosen_groups = 1;
  // A choice whose share is under this part of the highest becomes no_expert. The others' shares
  // grow to the same sum.
  float least_share = 0;

  Operands operands() { return {&logits, &preferences, &scales}; }
};

// The sum over a token's choices of share * down(activation(gate(x)) * up_activation(up(x))). Each
// weight holds a matrix for every expert, and each optional bias a row. Without `up` it is
// share * down(activation(gate(x))).
struct Experts {
  static constexpr std::string_view name = "experts";

  ValueId input;
  ValueId choices;
  ValueId shares;
  ValueId gate;
  ValueId up;
  ValueId down;
  Activation activation;
  Activation up_activation = Activation::identity;
  ValueId gate_bias = no_value;
  ValueId up_bias = no_value;
  ValueId down_bias = no_value;
  float limit = 0;                   // unless 0, both factors are clamped to this magnitude
  bool shares_scale_inputs = false;  // x is multiplied by the share, and not the result

  Operands operands() {
    return {&input, &choices, &shares, &gate, &up, &down, &gate_bias, &up_bias, &down_bias};
  }
};

// The next four ops are recurrent: each keeps a state for every sequence, which starts at zero.

// Each column's weighted sum over the last tokens. `weight` is [taps, columns], the oldest first.
struct CausalConvolution {
  static constexpr std::string_view name = "causal convolution";

  ValueId input;
  ValueId weight;
  ValueId bias = no_value;
  Activation activation = Activation::identity;

  Operands operands() { return {&input, &weight, &bias}; }
};

// A scan's state is a matrix S of keys by values for each head, and its output is S' query.

// Mamba 2: S = decay S + strength key value', with one decay and one strength for each head. With
// `corrects` it is the delta rule, which takes from the value what the decayed S gives for the key.
struct GatedScan {
  static constexpr std::string_view name = "gated scan";

  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId decays;
  ValueId strengths;
  int64_t key_heads;
  HeadOrder order = HeadOrder::grouped;
  bool corrects = false;

  Operands operands() { return {&queries, &keys, &values, &decays, &strengths}; }
};

// Mamba 1, with one head: S = exp(rates * steps) S + key (steps * value)'. There is a step for each
// value element, and `rates` is a constant of S's shape.
struct SelectiveScan {
  static constexpr std::string_view name = "selective scan";

  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId steps;
  ValueId rates;

  Operands operands() { return {&queries, &keys, &values, &steps, &rates}; }
};

// RWKV 7: S = decays S - (strengths * erased)(S' erased)' + key value', where the decays and the
// strengths are one for each key element. Without `strengths` and `erased` it is RWKV 6, which
// erases nothing and reads S before the token changes it.
struct WkvScan {
  static constexpr std::string_view name = "wkv scan";

  ValueId queries;
  ValueId keys;
  ValueId values;
  ValueId decays;
  ValueId strengths = no_value;
  ValueId erased = no_value;
  int64_t heads;

  Operands operands() { return {&queries, &keys, &values, &decays, &strengths, &erased}; }
};

// One row from all rows of a token's sequence, which must come in one step.
struct Pool {
  static constexpr std::string_view name = "pool";

  ValueId input;
  Pooling pooling;

  Operands operands() { return {&input}; }
};

// `count` columns from `first` on.
struct Slice {
  static constexpr std::string_view name = "slice";

  ValueId input;
  int64_t first;
  int64_t count;

  Operands operands() { return {&input}; }
};

// Each head of `left`, followed by the same head of `right`.
struct JoinHeads {
  static constexpr std::string_view name = "join heads";

  ValueId left;
  ValueId right;
  int64_t heads;

  Operands operands() { return {&left, &right}; }
};

// The sum of each head's elements.
struct SumHeads {
  static constexpr std::string_view name = "sum heads";

  ValueId input;
  int64_t heads;

  Operands operands() { return {&input}; }
};

// In these three, `right` may be a constant vector, which then serves every row. In Multiply it may
// also be narrower: each element then serves an equal stretch of columns.
struct Add {
  static constexpr std::string_view name = "add";

  ValueId left;
  ValueId right;

  Operands operands() { return {&left, &right}; }
};

struct Subtract {
  static constexpr std::string_view name = "subtract";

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

// cap * tanh(x / cap)
struct SoftCap {
  static constexpr std::string_view name = "soft cap";

  ValueId input;
  float cap;

  Operands operands() { return {&input}; }
};

// To the range from -limit to limit.
struct Clamp {
  static constexpr std::string_view name = "clamp";

  ValueId input;
  float limit;

  Operands operands() { return {&input}; }
};

struct Activate {
  static constexpr std::string_view name = "activate";
  ValueId input;
  Activation activation;
  Operands operands() { return {&input}; }
};

// The generic tier, in generic/ops.hpp. Its values have no ragged axis.
struct Tensorwise {
  static constexpr std::string_view name = "tensorwise";

  std::shared_ptr<const TensorOp> op;
  std::vector<ValueId> inputs;

  Operands operands();
};

// Model code never writes the ops below: passes do.

// Keeps the rows of the tokens whose output is wanted.
struct SelectWanted {
  static constexpr std::string_view name = "select wanted";
  ValueId input;
  Operands operands() { return {&input}; }
};

// One column: how strongly the token's sequence applies an adapter.
struct AdapterScale {
  static constexpr std::string_view name = "adapter scale";

  int adapter;
  float usual;  // for a sequence that states no scales

  static Operands operands() { return {}; }
};

// Gradients and measurements, in training/ops.hpp. No pass moves them or what they read.
struct Training {
  static constexpr std::string_view name = "training";

  std::shared_ptr<const TrainingOp> op;
  std::vector<ValueId> inputs;

  Operands operands();
};

// Gives its inputs to a partner (handover.hpp), and gets its outputs from it.
struct Handover {
  static constexpr std::string_view name = "handover";

  Partner* partner = nullptr;
  std::vector<ValueId> inputs;
  bool is_head = false;  // it then runs for each group of wanted rows, and otherwise once

  Operands operands();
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
  bool is_sparse = false;  // a hint that many inputs are zero
  Operands operands();
};

}  // namespace ops

using Op =
    std::variant<ops::Tokens, ops::Positions, ops::Segments, ops::Gather, ops::MatMul,
                 ops::MatMulByHead, ops::Norm, ops::RotationTable, ops::Rope, ops::Temperature,
                 ops::StoreKeyValue, ops::Attention, ops::Route, ops::Experts,
                 ops::CausalConvolution, ops::GatedScan, ops::SelectiveScan, ops::WkvScan,
                 ops::Pool, ops::Slice, ops::JoinHeads, ops::SumHeads, ops::Add, ops::Subtract,
                 ops::Multiply, ops::SoftCap, ops::Clamp, ops::Activate, ops::Tensorwise,
                 ops::SelectWanted, ops::AdapterScale, ops::Training, ops::Linear, ops::Handover>;

// Whether later tokens, or the caller, read what the op leaves behind.
bool keeps_state(const Op& op);

inline std::string_view name_of(const Op& op) {
  return std::visit([](const auto& any) { return any.name; }, op);
}

// The operands that are present, for a pass to redirect.
ops::Operands operands_of(Op& op);

std::vector<ValueId> inputs_of(Op op);

}  // namespace burro
