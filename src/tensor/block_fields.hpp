#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tensor/bit_fields.hpp"
#include "tensor/codec.hpp"
#include "tensor/float16.hpp"
#include "tensor/unaligned.hpp"

// The parts that block formats are made of. Each field can `unpack` itself from a block and `pack`
// itself into a block that starts as zeros.
namespace burro::block_layout {

// An F16 at byte `At`, stored with the bits of `Flip` inverted.
template <uint16_t BlockCodes::*Member, int At, uint16_t Flip = 0>
struct Half {
  static void unpack(const std::byte* block, BlockCodes& codes) {
    codes.*Member = load_unaligned<uint16_t>(block + At) ^ Flip;
  }
  static void pack(const BlockCodes& codes, std::byte* block) {
    store_unaligned<uint16_t>(block + At, codes.*Member ^ Flip);
  }
};

template <int At>
using Scale = Half<&BlockCodes::scale, At>;
template <int At>
using Offset = Half<&BlockCodes::offset, At>;
template <int At>
using NegatedOffset = Half<&BlockCodes::offset, At, half_sign_bit>;

template <int At>
struct Exponent {
  static void unpack(const std::byte* block, BlockCodes& codes) {
    codes.scale = static_cast<uint8_t>(block[At]);
  }
  static void pack(const BlockCodes& codes, std::byte* block) {
    block[At] = static_cast<std::byte>(codes.scale);
  }
};

// `Width` bits of each of `Count` codes, from bit `Shift` of the code up. Each `Run` bytes hold
// several runs of codes: the first in their lowest bits, the next above it, and so on.
// The plane with a code's lowest bits comes first in a format's list.
// The pragmas make each shift a constant, and keep GCC from unrolling a run before it vectorises
// it.
template <int At, int Count, int Width, int Run, int Shift = 0>
struct Plane {
  static constexpr int runs_per_byte = 8 / Width;
  static constexpr int mask = (1 << Width) - 1;

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
#pragma GCC unroll 16
    for (int run = 0; run < Count / Run; ++run) {
      const std::byte* bytes = block + At + run / runs_per_byte * Run;
      uint8_t* run_codes = &codes.codes[run * Run];
#pragma GCC unroll 4
      for (int index = 0; index < Run; ++index) {
        const auto bits = static_cast<uint8_t>(bytes[index] >> (run % runs_per_byte * Width));
        const uint8_t lower_bits = Shift == 0 ? 0 : run_codes[index];
        run_codes[index] = lower_bits | (bits & mask) << Shift;
      }
    }
  }

  static void pack(const BlockCodes& __restrict codes, std::byte* __restrict block) {
#pragma GCC unroll 16
    for (int run = 0; run < Count / Run; ++run) {
      std::byte* bytes = block + At + run / runs_per_byte * Run;
#pragma GCC unroll 4
      for (int index = 0; index < Run; ++index) {
        const int bits = (codes.codes[run * Run + index] >> Shift) & mask;
        bytes[index] |= static_cast<std::byte>(bits << (run % runs_per_byte * Width));
      }
    }
  }
};

// Bit 4 of 32 codes, in order. A plane with runs of one would not vectorise, so this one moves
// eight codes at a time in an integer.
template <int At>
struct FifthBits {
  using Octets = uint64_t __attribute__((vector_size(16)));

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    auto* bytes = reinterpret_cast<std::byte*>(codes.codes.data());
    for (int half = 0; half < 2; ++half) {
      const Octets bits{spread_bits<4>[Bits<At, 8>::get(block, 2 * half)],
                        spread_bits<4>[Bits<At, 8>::get(block, 2 * half + 1)]};
      store_unaligned(bytes + 16 * half, load_unaligned<Octets>(bytes + 16 * half) | bits);
    }
  }

  static void pack(const BlockCodes& codes, std::byte* block) {
    const auto* bytes = reinterpret_cast<const std::byte*>(codes.codes.data());
    for (int index = 0; index < 4; ++index) {
      block[At + index] = std::byte{gather_bits<4>(load_unaligned<uint64_t>(bytes + 8 * index))};
    }
  }
};

// Codes of two bits, in order.
template <int At, int Count>
struct BitPairs {
  static constexpr auto quads = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = (byte | byte << 6 | byte << 12 | byte << 18) & 0x03030303;
    }
    return table;
  }();

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    auto* bytes = reinterpret_cast<std::byte*>(codes.codes.data());
    for (int index = 0; index < Count / 4; ++index) {
      store_unaligned(bytes + 4 * index, quads[Bits<At, 8>::get(block, index)]);
    }
  }
  static void pack(const BlockCodes& codes, std::byte* block) {
    for (int index = 0; index < Count; ++index) {
      Bits<At, 2>::put(block, index, codes.codes[index]);
    }
  }
};

// 32 codes as signed bytes.
template <int At>
struct SignedBytes {
  static constexpr int count = 32;
  static constexpr std::byte sign_bit{0x80};

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    for (int index = 0; index < count; ++index) {
      codes.codes[index] = static_cast<uint8_t>(block[At + index] ^ sign_bit);
    }
  }
  static void pack(const BlockCodes& __restrict codes, std::byte* __restrict block) {
    for (int index = 0; index < count; ++index) {
      block[At + index] = std::byte{codes.codes[index]} ^ sign_bit;
    }
  }
};

struct SingleGroup {
  static void unpack(const std::byte* /*block*/, BlockCodes& codes) {
    codes.group_scales[0] = 1;
    codes.group_offsets[0] = 1;
  }
  static void pack(const BlockCodes& /*codes*/, std::byte* /*block*/) {}
};

// Eight scales and eight offsets of 6 bits in three words. The first word has scales 0 to 3, a
// byte each, and above them the top two bits of scales 4 to 7. The second has the same of the
// offsets. The third has the low four bits of scales 4 to 7, and above them those of the offsets.
template <int At>
struct SixBitGroups {
  using Words = std::array<uint32_t, 2>;
  static constexpr uint32_t low_six = 0x3F3F3F3F;
  static constexpr uint32_t low_four = 0x0F0F0F0F;
  static constexpr uint32_t next_two = 0x30303030;

  static void unpack(const std::byte* block, BlockCodes& codes) {
    const auto shared = load_unaligned<uint32_t>(block + At + 8);
    for (const int side : {0, 1}) {
      const auto own = load_unaligned<uint32_t>(block + At + 4 * side);
      const Words words{own & low_six, ((shared >> 4 * side) & low_four) | ((own >> 2) & next_two)};
      auto& numbers = side == 0 ? codes.group_scales : codes.group_offsets;
      store_unaligned(reinterpret_cast<std::byte*>(numbers.data()), words);
    }
  }

  static void pack(const BlockCodes& codes, std::byte* block) {
    uint32_t shared = 0;
    for (const int side : {0, 1}) {
      const auto& numbers = side == 0 ? codes.group_scales : codes.group_offsets;
      const auto words = load_unaligned<Words>(reinterpret_cast<const std::byte*>(numbers.data()));
      store_unaligned(block + At + 4 * side, words[0] | (words[1] & next_two) << 2);
      shared |= (words[1] & low_four) << 4 * side;
    }
    store_unaligned(block + At + 8, shared);
  }
};

// Sixteen scales as signed bytes.
template <int At>
struct ByteGroups {
  static void unpack(const std::byte* block, BlockCodes& codes) {
    codes.group_scales = load_unaligned<decltype(codes.group_scales)>(block + At);
  }
  static void pack(const BlockCodes& codes, std::byte* block) {
    store_unaligned(block + At, codes.group_scales);
  }
};

// The first `Count` numbers of an array, which `List` holds with `Bias` added.
template <auto Member, int Count, class List, int Bias = 0>
struct Numbers {
  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
#pragma GCC unroll 64
    for (int index = 0; index < Count; ++index) {
      (codes.*Member)[index] = List::get(block, index) - Bias;
    }
  }
  static void pack(const BlockCodes& codes, std::byte* block) {
    for (int index = 0; index < Count; ++index) {
      List::put(block, index, (codes.*Member)[index] + Bias);
    }
  }
};

template <int Count, class List, int Bias = 0>
using GroupScales = Numbers<&BlockCodes::group_scales, Count, List, Bias>;
template <int Count, class List>
using GroupOffsets = Numbers<&BlockCodes::group_offsets, Count, List>;

// The grid indices and codes of a block. `Signs` has a number for each eight codes. If that has
// seven bits, the eighth sign makes the count of negative codes even.
template <ElementType Type, class Indices, class Signs>
struct GridPoints {
  static constexpr int octets = traits(Type).block_elements / 8;
  static constexpr int indices_per_octet = 8 / code_format(Type).grid_elements;
  static constexpr int sign_shift = std::countr_zero<unsigned>(code_sign_bit);
  using IndexField = Numbers<&BlockCodes::grid_indices, octets * indices_per_octet, Indices>;

  static constexpr auto sign_bits = [] {
    std::array<uint64_t, 1 << Signs::width> table{};
    for (unsigned signs = 0; signs < table.size(); ++signs) {
      const unsigned implied = Signs::width == 7 ? std::popcount(signs) % 2 : 0;
      table[signs] = spread_bits<sign_shift>[signs | implied << 7];
    }
    return table;
  }();

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    const uint32_t* grid = grid_codes(Type);
    auto* bytes = reinterpret_cast<std::byte*>(codes.codes.data());
    IndexField::unpack(block, codes);
#pragma GCC unroll 32
    for (int octet = 0; octet < octets; ++octet) {
      const uint16_t* indices = &codes.grid_indices[octet * indices_per_octet];
      const uint64_t magnitudes = indices_per_octet == 1
                                      ? spread_nibbles(grid[indices[0]])
                                      : grid[indices[0]] | uint64_t{grid[indices[1]]} << 32;
      store_unaligned(bytes + 8 * octet, magnitudes | sign_bits[Signs::get(block, octet)]);
    }
  }

  static void pack(const BlockCodes& codes, std::byte* block) {
    const auto* bytes = reinterpret_cast<const std::byte*>(codes.codes.data());
    IndexField::pack(codes, block);
    for (int octet = 0; octet < octets; ++octet) {
      Signs::put(block, octet,
                 gather_bits<sign_shift>(load_unaligned<uint64_t>(bytes + 8 * octet)));
    }
  }
};

}  // namespace burro::block_layout
