#pragma once

#include <map>
#include <span>
#include <utility>

#include "base/token.hpp"
#include "graph/graph.hpp"
#include "graph/reference/rows.hpp"

namespace burro::reference {

// Runs each node over all positions in turn. `evaluate` gives its outputs at one position.
class Evaluator {
 public:
  Evaluator(const Graph& graph, std::span<const Token> tokens);

  Rows run();

 private:
  struct Cache {
    Rows keys;
    Rows values;
  };

  // At the present position. A constant is flattened, and an absent operand is empty.
  const Row& row(ValueId id) const;

  // rowwise.cpp
  Row affine(const Row& input, ValueId weight, ValueId bias) const;
  Rows evaluate(const ops::Tokens& op) const;
  Rows evaluate(const ops::Positions& op) const;
  static Rows evaluate(const ops::Segments& op);
  Rows evaluate(const ops::Gather& op) const;
  Rows evaluate(const ops::MatMul& op) const;
  Rows evaluate(const ops::MatMulByHead& op) const;
  Rows evaluate(const ops::Norm& op) const;
  Rows evaluate(const ops::RotationTable& op) const;
  Rows evaluate(const ops::Rope& op) const;
  Rows evaluate(const ops::Temperature& op) const;
  Rows evaluate(const ops::Route& op) const;
  Rows evaluate(const ops::Experts& op) const;
  Rows evaluate(const ops::Slice& op) const;
  Rows evaluate(const ops::JoinHeads& op) const;
  Rows evaluate(const ops::SumHeads& op) const;
  Rows evaluate(const ops::Add& op) const;
  Rows evaluate(const ops::Subtract& op) const;
  Rows evaluate(const ops::Multiply& op) const;
  Rows evaluate(const ops::SoftCap& op) const;
  Rows evaluate(const ops::Clamp& op) const;
  Rows evaluate(const ops::Activate& op) const;
  Rows evaluate(const ops::SelectWanted& op) const;
  static Rows evaluate(const ops::AdapterScale& op);
  Rows evaluate(const ops::Linear& op) const;
  [[noreturn]] static Rows evaluate(const ops::Training& op);
  [[noreturn]] static Rows evaluate(const ops::Handover& op);
  [[noreturn]] static Rows evaluate(const ops::Tensorwise& op);

  // mixing.cpp: the ops that look at other positions
  bool sees(const ops::Attention& op, int64_t key) const;
  Row attend(const ops::Attention& op, int64_t head) const;
  Rows& head_state(int64_t head, int64_t key_size, int64_t value_size);
  Rows evaluate(const ops::StoreKeyValue& op);
  Rows evaluate(const ops::Attention& op) const;
  Rows evaluate(const ops::CausalConvolution& op) const;
  Rows evaluate(const ops::GatedScan& op);
  Rows evaluate(const ops::SelectiveScan& op);
  Rows evaluate(const ops::WkvScan& op);
  Rows evaluate(const ops::Pool& op) const;

  const Graph& graph_;
  std::span<const Token> tokens_;
  std::vector<Rows> rows_;                            // by value and position
  std::map<std::pair<CacheId, bool>, Cache> caches_;  // the flag is set for the source's
  std::map<int64_t, Rows> scan_state_;                // of the present node, by head
  Row absent_;
  int64_t position_ = 0;
};

}  // namespace burro::reference
