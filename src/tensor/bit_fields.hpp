#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tensor/unaligned.hpp"

// Lists of small unsigned numbers inside a block. `get` reads one; `put` writes the low `width`
// bits of one over zeros. Both are fast in unrolled loops, where the positions are constants.
namespace burro::block_layout {

// Every `Stride` bytes from `At`, a word holds `PerWord` numbers, from bit `FirstBit` up.
template <int At, int Width, int PerWord = 8 / Width, int Stride = 1, int FirstBit = 0>
struct Bits {
  static constexpr int width = Width;
  static constexpr unsigned mask = (1U << Width) - 1;
  static constexpr int end_bit = FirstBit + Width * PerWord;
  using Word = std::conditional_t<end_bit <= 8, uint8_t,
                                  std::conditional_t<end_bit <= 16, uint16_t, uint32_t>>;

  static unsigned get(const std::byte* block, int index) {
    return (load_unaligned<Word>(block + position(index)) >> shift(index)) & mask;
  }
  static void put(std::byte* block, int index, unsigned number) {
    std::byte* word = block + position(index);
    store_unaligned<Word>(word, load_unaligned<Word>(word) | (number & mask) << shift(index));
  }

  static int position(int index) { return At + index / PerWord * Stride; }
  static int shift(int index) { return FirstBit + index % PerWord * Width; }
};

// `Run` bytes hold the first `Run` numbers in their lowest bits, the next above them, and so on.
template <int At, int Width, int Run>
struct Runs {
  static constexpr int width = Width;
  using InOrder = Bits<At, Width>;

  static unsigned get(const std::byte* block, int index) {
    return InOrder::get(block, place(index));
  }
  static void put(std::byte* block, int index, unsigned number) {
    InOrder::put(block, place(index), number);
  }

  static int place(int index) { return index % Run * (8 / Width) + index / Run; }
};

// Numbers whose low and high bits lie apart.
template <class Low, class High>
struct Joined {
  static constexpr int width = Low::width + High::width;

  static unsigned get(const std::byte* block, int index) {
    return Low::get(block, index) | High::get(block, index) << Low::width;
  }
  static void put(std::byte* block, int index, unsigned number) {
    Low::put(block, index, number);
    High::put(block, index, number >> Low::width);
  }
};

// Bit i of the index, at bit `Shift` of byte i.
template <int Shift>
inline constexpr std::array<uint64_t, 256> spread_bits = [] {
  std::array<uint64_t, 256> table{};
  for (uint64_t byte = 0; byte < table.size(); ++byte) {
    for (int bit = 0; bit < 8; ++bit) {
      table[byte] |= ((byte >> bit) & 1) << (8 * bit + Shift);
    }
  }
  return table;
}();

// The opposite: bit `Shift` of byte i, at bit i.
template <int Shift>
uint8_t gather_bits(uint64_t bytes) {
  constexpr uint64_t lowest_bits = 0x0101010101010101;
  // Multiplying by it brings the lowest bit of byte i to bit i of the top byte.
  constexpr uint64_t gatherer = 0x0102040810204080;
  return (((bytes >> Shift) & lowest_bits) * gatherer) >> 56;
}

// A word of grid_codes(), with a byte for each element.
constexpr uint64_t spread_nibbles(uint64_t word) {
  return (word | word << 28) & 0x0F0F0F0F0F0F0F0F;
}

}  // namespace burro::block_layout
