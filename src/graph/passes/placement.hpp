#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

// Cuts a graph into parts that run in different places, and meet at ops::Handover.
namespace burro {

// Logits are wide, so the head computes this many rows at a time.
constexpr int64_t head_rows = 64;

// Narrows to the wanted rows and fuses, unless that has been done. All that follows needs it.
void arrange(Graph& graph);

// The head is the last product and what follows it, as long as all that works on wanted rows.
size_t find_head(const Graph& graph);

// The constants that a node multiplies by.
std::vector<ValueId> matrices_of(const Node& node);

// By node, from its weights' names. The head is one layer more, and what comes before all is 0.
std::vector<int> layers_of(const Graph& graph);

// The computed values that nodes before `cut` make and later ones, or the caller, read.
std::vector<ValueId> values_across(const Graph& graph, size_t cut);

// The places before the head where little crosses, and no cache is in use on both sides.
std::vector<size_t> good_cuts(const Graph& graph);

// The nodes from `begin` to `end`, between handovers for whatever crosses there.
Graph stage_of(const Graph& graph, size_t begin, size_t end, Partner* source, Partner* sink);

// Consecutive nodes that run elsewhere, and what has to travel for them.
struct Excursion {
  size_t begin;
  size_t end;
  bool is_head;
  std::vector<ValueId> sent;
  std::vector<ValueId> returned;
};

// A value that was sent or made there stays there for later excursions.
std::vector<Excursion> find_excursions(const Graph& graph, const std::vector<bool>& is_away);

// The graph with a handover in the place of each. `partners` has one for each, or is empty.
Graph without_excursions(const Graph& graph, const std::vector<Excursion>& excursions,
                         const std::vector<Partner*>& partners);

}  // namespace burro
