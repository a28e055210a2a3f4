#include "tensor/direct_decoders.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>

#include "tensor/bit_fields.hpp"
#include "tensor/float16.hpp"
#include "tensor/grids.hpp"
#include "tensor/unaligned.hpp"

// Each decoder first spells a block out as bytes, then scales those in a loop that vectorises.
// The pragmas keep GCC from unrolling a loop before it vectorises it.
namespace burro {
namespace {

using namespace block_layout;

float half_at(const std::byte* bytes) {
  return half_to_float(load_unaligned<uint16_t>(bytes));
}

template <int Count>
void scale_codes(const uint8_t* __restrict codes, int zero_code, float step,
                 float* __restrict values) {
#pragma GCC unroll 4
  for (int index = 0; index < Count; ++index) {
    values[index] = step * (codes[index] - zero_code);
  }
}

void store_octet(uint8_t* codes, int octet, uint64_t eight_codes) {
  store_unaligned(reinterpret_cast<std::byte*>(codes + 8 * octet), eight_codes);
}

// An IQ1 value is -1, 0 or 1, moved up or down by an eighth.
template <int GroupElements, class Indices, class Scales, class MovesDown, int OctetsPerMove>
void decode_iq1(const std::byte* __restrict block, float scale, float* __restrict values) {
  constexpr int elements = 256;
  constexpr int zero_code = 9;  // the codes count eighths
  constexpr uint64_t two_eighths = 0x0202020202020202;
  const uint32_t* grid = grid_codes(ElementType::iq1_s);
  std::array<uint8_t, elements> codes;
#pragma GCC unroll 32
  for (int octet = 0; octet < elements / 8; ++octet) {
    const uint64_t moves_up = MovesDown::get(block, octet / OctetsPerMove) ^ 1;
    const uint64_t numbers = spread_nibbles(grid[Indices::get(block, octet)]);
    store_octet(codes.data(), octet, 8 * numbers + moves_up * two_eighths);
  }
#pragma GCC unroll 16
  for (int group = 0; group < elements / GroupElements; ++group) {
    const float step = scale / 8 * static_cast<int>(2 * Scales::get(block, group) + 1);
    const int first = group * GroupElements;
    scale_codes<GroupElements>(&codes[first], zero_code, step, values + first);
  }
}

void decode_iq1_s(const std::byte* block, float* values) {
  using Indices = Joined<Bits<2, 8>, Bits<34, 3, 4, 2>>;
  using Scales = Bits<34, 3, 1, 2, 12>;
  using MovesDown = Bits<34, 1, 1, 2, 15>;
  decode_iq1<32, Indices, Scales, MovesDown, 4>(block, half_at(block), values);
}

// `Width` bits of each nibble, from bit `Shift` up.
template <int At, int Width, int Shift>
struct NibbleBits {
  static constexpr int width = Width;

  static unsigned get(const std::byte* block, int index) {
    return (Bits<At, 4>::get(block, index) >> Shift) & ((1U << Width) - 1);
  }
};

void decode_iq1_m(const std::byte* block, float* values) {
  using Indices = Joined<Bits<0, 8>, NibbleBits<32, 3, 0>>;
  using Scales = Bits<48, 3, 4, 2>;
  using MovesDown = NibbleBits<32, 1, 3>;
  using ScaleNibbles = Bits<48, 4, 1, 2, 12>;
  uint16_t scale = 0;
  for (int nibble = 0; nibble < 4; ++nibble) {
    scale |= ScaleNibbles::get(block, nibble) << 4 * nibble;
  }
  decode_iq1<16, Indices, Scales, MovesDown, 1>(block, half_to_float(scale), values);
}

// Each of `Run` bytes is a fraction of 256, whose digits in base 3 belong to successive runs.
template <int Run, int Digits>
void unpack_digits(const std::byte* __restrict bytes, uint8_t* __restrict codes) {
  auto fractions = load_unaligned<std::array<uint8_t, Run>>(bytes);
#pragma GCC unroll 5
  for (int digit = 0; digit < Digits; ++digit) {
#pragma GCC unroll 4
    for (int index = 0; index < Run; ++index) {
      const uint8_t fraction = fractions[index];
      codes[digit * Run + index] = (fraction > 256 / 3) + (fraction > 2 * 256 / 3);
      fractions[index] = 3 * fraction;
    }
  }
}

void decode_tq1_0(const std::byte* block, float* values) {
  std::array<uint8_t, 256> codes;
  unpack_digits<32, 5>(block, codes.data());
  unpack_digits<16, 5>(block + 32, &codes[160]);
  unpack_digits<4, 4>(block + 48, &codes[240]);
  scale_codes<256>(codes.data(), 1, half_at(block + 52), values);
}

void decode_q1_0(const std::byte* block, float* values) {
  std::array<uint8_t, 128> codes;
  for (int octet = 0; octet < 16; ++octet) {
    store_octet(codes.data(), octet, spread_bits<1>[Bits<2, 8>::get(block, octet)]);
  }
  scale_codes<128>(codes.data(), 1, half_at(block), values);
}

constexpr int e4m3_sign_bit = 0x80;
constexpr int e4m3_nan = 0x7F;

// Reads the bits of NaN as a number.
constexpr float e4m3_magnitude(int byte) {
  const int exponent = (byte >> 3) & 15;
  const int mantissa = byte & 7;
  return (exponent == 0 ? mantissa : (8 + mantissa) << (exponent - 1)) / 512.0F;
}

template <class Function>
constexpr std::array<float, 256> tabulate_bytes(Function function) {
  std::array<float, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    table[byte] = function(byte);
  }
  return table;
}

void decode_f8_e4m3(const std::byte* __restrict block, float* __restrict values) {
  static constexpr auto table = tabulate_bytes([](int byte) {
    if ((byte & ~e4m3_sign_bit) == e4m3_nan) {
      return std::numeric_limits<float>::quiet_NaN();
    }
    return byte < e4m3_sign_bit ? e4m3_magnitude(byte) : -e4m3_magnitude(byte);
  });
  *values = table[static_cast<uint8_t>(*block)];
}

constexpr uint8_t e2m1_zero_code = 12;

// e2m1_zero_code + doubled_e2m1_levels[nibble], without a look-up.
uint8_t e2m1_code(uint8_t nibble) {
  const uint8_t number = nibble & 7;
  const uint8_t doubled = number + std::max<uint8_t>(number, 4) - 4 + (number == 7 ? 2 : 0);
  return nibble == number ? e2m1_zero_code + doubled : e2m1_zero_code - doubled;
}

void decode_nvfp4(const std::byte* __restrict block, float* __restrict values) {
  constexpr int groups = 4;
  constexpr int group_elements = 16;
  static constexpr auto steps =
      tabulate_bytes([](int byte) { return byte == e4m3_nan ? 0 : e4m3_magnitude(byte) / 2; });
  std::array<uint8_t, 64> codes;
  for (int group = 0; group < groups; ++group) {
    constexpr uint64_t low_nibbles = 0x0F0F0F0F0F0F0F0F;
    const auto pairs = load_unaligned<uint64_t>(block + groups + 8 * group);
    store_octet(codes.data(), 2 * group, pairs & low_nibbles);
    store_octet(codes.data(), 2 * group + 1, (pairs >> 4) & low_nibbles);
  }
  std::transform(codes.begin(), codes.end(), codes.begin(), e2m1_code);
  for (int group = 0; group < groups; ++group) {
    const float step = steps[Bits<0, 8>::get(block, group)];
    const int first = group * group_elements;
    scale_codes<group_elements>(&codes[first], e2m1_zero_code, step, values + first);
  }
}

template <ElementType Type, void (*DecodeBlock)(const std::byte*, float*)>
void decode_blocks(const std::byte* source, std::span<float> values) {
  constexpr TypeTraits sizes = traits(Type);
  for (size_t block = 0; block < values.size() / sizes.block_elements; ++block) {
    DecodeBlock(source + block * sizes.block_bytes, &values[block * sizes.block_elements]);
  }
}

}  // namespace

void decode_directly(ElementType type, const std::byte* source, std::span<float> values) {
  using enum ElementType;
  switch (type) {
    case iq1_s:
      return decode_blocks<iq1_s, decode_iq1_s>(source, values);
    case iq1_m:
      return decode_blocks<iq1_m, decode_iq1_m>(source, values);
    case tq1_0:
      return decode_blocks<tq1_0, decode_tq1_0>(source, values);
    case q1_0:
      return decode_blocks<q1_0, decode_q1_0>(source, values);
    case nvfp4:
      return decode_blocks<nvfp4, decode_nvfp4>(source, values);
    case f8_e4m3:
      return decode_blocks<f8_e4m3, decode_f8_e4m3>(source, values);
    default:
      throw std::invalid_argument("only weights can be decoded");
  }
}

}  // namespace burro
