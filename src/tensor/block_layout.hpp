#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>

#include "tensor/block_fields.hpp"

// Where each block format keeps its numbers.
namespace burro::block_layout {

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

template <ElementType Type, class Indices, class Signs, class Scales>
using GridFormat =
    Format<Type, Scale<0>, GridPoints<Type, Indices, Signs>,
           GroupScales<traits(Type).block_elements / code_format(Type).group_elements, Scales>>;

// Calls `visit` with the Format of a type that has codes.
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
    case q2_k:
      return visit(
          Format<q2_k, GroupScales<16, Bits<0, 4, 1>>, GroupOffsets<16, Bits<0, 4, 1, 1, 4>>,
                 Plane<16, 256, 2, 32>, Scale<80>, NegatedOffset<82>>());
    case q3_k:
      return visit(
          Format<q3_k, Plane<32, 256, 2, 32>, Plane<0, 256, 1, 32, 2>,
                 GroupScales<16, Joined<Runs<96, 4, 8>, Runs<104, 2, 4>>, 32>, Scale<108>>());
    case iq4_nl:
      return visit(Format<iq4_nl, SingleGroup, Scale<0>, Plane<2, 32, 4, 16>>());
    case iq4_xs:
      return visit(Format<iq4_xs, Scale<0>, GroupScales<8, Joined<Bits<4, 4>, Bits<2, 2>>, 32>,
                          Plane<8, 256, 4, 16>>());
    case mxfp4:
      return visit(Format<mxfp4, SingleGroup, Exponent<0>, Plane<1, 32, 4, 16>>());
    case tq2_0:
      return visit(Format<tq2_0, SingleGroup, Plane<0, 256, 2, 32>, Scale<64>>());
    case q2_0:
      return visit(Format<q2_0, SingleGroup, Scale<0>, BitPairs<2, 64>>());
    case iq2_xxs:
      return visit(GridFormat<iq2_xxs, Bits<2, 8, 4, 8>, Bits<6, 7, 4, 8>, Bits<6, 4, 1, 8, 28>>());
    case iq2_xs:
      return visit(GridFormat<iq2_xs, Bits<2, 9, 1, 2>, Bits<2, 7, 1, 2, 9>, Bits<66, 4>>());
    case iq2_s:
      return visit(GridFormat<iq2_s, Joined<Bits<2, 8>, Bits<66, 2>>, Bits<34, 8>, Bits<74, 4>>());
    case iq3_xxs:
      return visit(GridFormat<iq3_xxs, Bits<2, 8>, Bits<66, 7, 4, 4>, Bits<66, 4, 1, 4, 28>>());
    case iq3_s:
      return visit(GridFormat<iq3_s, Joined<Bits<2, 8>, Bits<66, 1>>, Bits<74, 8>, Bits<106, 4>>());
    default:
      throw std::invalid_argument("this type has no codes");
  }
}

}  // namespace burro::block_layout
