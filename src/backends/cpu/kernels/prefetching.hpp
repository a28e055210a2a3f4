#pragma once

#include "backends/cpu/kernels/vectors.hpp"

// How tiles ask for what they will read later, a little at each turn of their loops.
namespace burro::cpu::BURRO_ISA {

// One of the `Parts` of what lies `ahead` of each item. Memory is quickest when the items' lines
// are asked for in rotation.
template <int Count, int Parts, class Item>
ALWAYS_INLINE void prefetch_part(Strided<const Item> items, int part, int64_t ahead) {
  constexpr int part_bytes = sizeof(Item) / Parts;
  UNROLLED
  for (int line = 0; line < part_bytes; line += line_bytes) {
    UNROLLED
    for (int item = 0; item < Count; ++item) {
      prefetch(&items[item], ahead + part * part_bytes + line);
    }
  }
}

template <int Tokens, int Parts, class Input>
ALWAYS_INLINE void prefetch_next_tile(Strided<const Input> inputs, int part) {
  prefetch_part<Tokens, Parts>(inputs, part, Tokens * inputs.stride);
}

// Moves along the streams of a bundle, `pace` bytes at each call.
struct ReadAhead {
  Strided<const std::byte> streams;
  int64_t pace;

  ALWAYS_INLINE void advance() {
    prefetch_part<bundle_panels, 1>(streams, 0, 0);
    streams.first += pace;
  }
};

}  // namespace burro::cpu::BURRO_ISA
