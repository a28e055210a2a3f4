#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "tensor/codec.hpp"
#include "tensor/float16.hpp"
#include "tensor/unaligned.hpp"

// Where each block format keeps its numbers. A format is a list of fields; each field can `unpack`
// itself from a block and `pack` itself into a block that starts as zeros.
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

// `Bits` bits of each of `Count` codes, from bit `Shift` of the code up. Each `Run` bytes hold
// several runs of codes: the first in their lowest bits, the next above it, and so on.
// The plane with a code's lowest bits comes first in a format's list.
// The pragmas make each shift a constant, and keep GCC from unrolling a run before it vectorises
// it.
template <int At, int Count, int Bits, int Run, int Shift = 0>
struct Plane {
  static constexpr int runs_per_byte = 8 / Bits;
  static constexpr int mask = (1 << Bits) - 1;

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
#pragma GCC unroll 8
    for (int run = 0; run < Count / Run; ++run) {
      const std::byte* bytes = block + At + run / runs_per_byte * Run;
      uint8_t* run_codes = &codes.codes[run * Run];
#pragma GCC unroll 4
      for (int index = 0; index < Run; ++index) {
        const auto bits = static_cast<uint8_t>(bytes[index] >> (run % runs_per_byte * Bits));
        const uint8_t lower_bits = Shift == 0 ? 0 : run_codes[index];
        run_codes[index] = lower_bits | (bits & mask) << Shift;
      }
    }
  }

  static void pack(const BlockCodes& __restrict codes, std::byte* __restrict block) {
#pragma GCC unroll 8
    for (int run = 0; run < Count / Run; ++run) {
      std::byte* bytes = block + At + run / runs_per_byte * Run;
#pragma GCC unroll 4
      for (int index = 0; index < Run; ++index) {
        const int bits = (codes.codes[run * Run + index] >> Shift) & mask;
        bytes[index] |= static_cast<std::byte>(bits << (run % runs_per_byte * Bits));
      }
    }
  }
};

// Bit 4 of 32 codes, in order. A plane with runs of one would not vectorise, so this one moves
// eight codes at a time in an integer.
template <int At>
struct FifthBits {
  static constexpr uint64_t lowest_bits = 0x0101010101010101;

  static constexpr std::array<uint64_t, 256> spread = [] {
    std::array<uint64_t, 256> table{};
    for (uint64_t byte = 0; byte < table.size(); ++byte) {
      for (int bit = 0; bit < 8; ++bit) {
        table[byte] |= ((byte >> bit) & 1) << (8 * bit + 4);
      }
    }
    return table;
  }();

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    auto* bytes = reinterpret_cast<std::byte*>(codes.codes.data());
    for (int index = 0; index < 4; ++index) {
      const uint64_t bits = spread[static_cast<uint8_t>(block[At + index])];
      store_unaligned(bytes + 8 * index, load_unaligned<uint64_t>(bytes + 8 * index) | bits);
    }
  }

  static void pack(const BlockCodes& codes, std::byte* block) {
    // Multiplying by it brings the lowest bit of byte i to bit i of the top byte.
    constexpr uint64_t gatherer = 0x0102040810204080;
    const auto* bytes = reinterpret_cast<const std::byte*>(codes.codes.data());
    for (int index = 0; index < 4; ++index) {
      const uint64_t bits = (load_unaligned<uint64_t>(bytes + 8 * index) >> 4) & lowest_bits;
      block[At + index] = static_cast<std::byte>((bits * gatherer) >> 56);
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

template <ElementType Type, class... Fields>
struct Format {
  static constexpr ElementType type = Type;

  static void unpack(const std::byte* __restrict block, BlockCodes& __restrict codes) {
    (Fields::unpack(block, codes), ...);
  }
  static void pack(const BlockCodes& __restrict codes, std::byte* __restrict block) {
    std::fill_n(block, traits(type).block_bytes, std::byte{0});
    (Fields::pack(codes, block), ...);
  }
};

// Calls `visit` with the Format of a quantized type.
template <class Visitor>
void with_format(ElementType type, const Visitor& visit) {
  using enum ElementType;
  switch (type) {
    case q4_0:
      return visit(Format<q4_0, SingleGroup, Scale<0>, Plane<2, 32, 4, 16>>());
    case q4_1:
      return visit(Format<q4_1, SingleGroup, Scale<0>, Offset<2>, Plane<4, 32, 4, 16>>());
    case q5_0:
      return visit(Format<q5_0, SingleGroup, Scale<0>, Plane<6, 32, 4, 16>, FifthBits<2>>());
    case q5_1:
      return visit(
          Format<q5_1, SingleGroup, Scale<0>, Offset<2>, Plane<8, 32, 4, 16>, FifthBits<4>>());
    case q8_0:
      return visit(Format<q8_0, SingleGroup, Scale<0>, SignedBytes<2>>());
    case q4_k:
      return visit(
          Format<q4_k, Scale<0>, NegatedOffset<2>, SixBitGroups<4>, Plane<16, 256, 4, 32>>());
    case q5_k:
      return visit(Format<q5_k, Scale<0>, NegatedOffset<2>, SixBitGroups<4>, Plane<48, 256, 4, 32>,
                          Plane<16, 256, 1, 32, 4>>());
    case q6_k:
      return visit(Format<q6_k, Plane<0, 256, 4, 64>, Plane<128, 256, 2, 32, 4>, ByteGroups<192>,
                          Scale<208>>());
    default:
      throw std::invalid_argument("only quantized types have blocks");
  }
}

}  // namespace burro::block_layout
