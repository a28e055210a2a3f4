#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/arithmetic.hpp"

namespace burro {

// Attention state is kept in pages. A page holds this many positions.
constexpr int page_tokens = 64;

constexpr int64_t pages_for(int64_t tokens) {
  return divide_rounding_up(tokens, page_tokens);
}

// Of keys and values, from the widest. The last two have a scale for each key and each value.
enum class CacheType { f32, f16, q8, q4 };

constexpr int bits_of(CacheType type) {
  return 32 >> static_cast<int>(type);
}

constexpr std::string_view to_string(CacheType type) {
  return std::array{"f32", "f16", "q8", "q4"}[static_cast<size_t>(type)];
}

// What a plan keeps for its sequences. Each kind is numbered on its own, from 0.
enum class StateKind {
  page,         // of all attention layers without a window
  window_page,  // of all those with one
  slot,         // the state of all recurrent layers, for one sequence
};

constexpr size_t state_kinds = 3;

// The first position that a token at `position` reads through `window`, or without one.
constexpr int64_t window_start(int64_t position, int64_t window) {
  return window > 0 && position >= window ? position + 1 - window : 0;
}

struct StateSizes {
  std::array<int64_t, state_kinds> piece_bytes{};  // 0 for a kind that the model lacks
  int64_t window = 0;                              // the longest of any layer

  int64_t bytes(StateKind kind) const { return piece_bytes[static_cast<size_t>(kind)]; }
  bool is_recurrent() const { return bytes(StateKind::slot) > 0; }

  // Whether a sequence cannot go back at will: a window forgets, and a scan cannot be undone.
  bool forgets() const { return window > 0 || is_recurrent(); }

  // The most that a sequence takes on its way to `tokens`, in steps of up to `step_tokens`.
  int64_t sequence_bytes(int64_t tokens, int64_t step_tokens) const;

  // The most tokens, up to `limit`, for which that is no more than `room`.
  int64_t longest_sequence(int64_t room, int64_t limit, int64_t step_tokens) const;
};

}  // namespace burro
