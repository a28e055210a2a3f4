#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/plan.hpp"

// A batch goes round the ring in pieces, so that all stages work on one prompt at once.
namespace burro::cluster {

// Where a step of a piece comes from.
struct Origin {
  int sequence;
  int64_t offset;
};

struct Piece {
  std::vector<SequenceStep> steps;
  std::vector<Origin> origins;
};

// `growth` is the second stage's work over the first's.
std::vector<Piece> cut_into_pieces(std::span<const SequenceStep> batch, double growth);

}  // namespace burro::cluster
