#include "cluster/pieces.hpp"

#include <algorithm>

namespace burro::cluster {
namespace {

// The later stages wait for the first piece, and smaller ones cost the kernels speed.
constexpr int64_t even_piece_tokens = 40;

// A first stage with less work than the next can start with less, and then stay ahead with more.
constexpr int64_t first_growing_tokens = 20;
constexpr int64_t most_piece_tokens = 100;
constexpr double least_growth = 1.15;
constexpr int64_t tile_tokens = 5;

}  // namespace

std::vector<Piece> cut_into_pieces(std::span<const SequenceStep> batch, double growth) {
  const bool grows = growth >= least_growth;
  double size = grows ? first_growing_tokens : even_piece_tokens;
  std::vector<Piece> pieces;
  int64_t room = 0;
  for (int sequence = 0; sequence < std::ssize(batch); ++sequence) {
    const SequenceStep& whole = batch[sequence];
    for (int64_t offset = 0; offset < std::ssize(whole.tokens);) {
      if (room == 0) {
        pieces.emplace_back();
        room = static_cast<int64_t>(size) / tile_tokens * tile_tokens;
        size = grows ? std::min<double>(size * growth, most_piece_tokens) : size;
      }
      const int64_t left = std::ssize(whole.tokens) - offset;
      const int64_t count = std::min(left, room);
      SequenceStep& step = pieces.back().steps.emplace_back(whole);
      step.tokens = whole.tokens.subspan(offset, count);
      step.start += offset;
      step.wanted_rows = std::clamp<int64_t>(whole.wanted_rows - (left - count), 0, count);
      pieces.back().origins.push_back({sequence, offset});
      offset += count;
      room -= count;
    }
  }
  return pieces;
}

}  // namespace burro::cluster
