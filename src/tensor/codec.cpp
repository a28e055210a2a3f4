#include "tensor/codec.hpp"

#include "base/error.hpp"
#include "tensor/block_layout.hpp"
#include "tensor/direct_decoders.hpp"
#include "tensor/float16.hpp"
#include "tensor/grid_quantizer.hpp"
#include "tensor/quantizer.hpp"
#include "tensor/unaligned.hpp"

namespace burro {
namespace {

template <ElementType Type>
void expand(const BlockCodes& __restrict codes, float* __restrict values) {
  static constexpr CodeFormat format = code_format(Type);
  const float scale = format.scale_of(codes.scale);
  const float offset = format.has_offsets ? half_to_float(codes.offset) : 0;
  for (int group = 0; group < traits(Type).block_elements / format.group_elements; ++group) {
    const float step = scale * format.multiplier_of(codes.group_scales[group]);
    const float base = format.has_offsets ? offset * codes.group_offsets[group] : 0;
    const int first = group * format.group_elements;
#pragma GCC unroll 4  // unrolled in full, it would not vectorise
    for (int index = 0; index < format.group_elements; ++index) {
      const float product = step * format.level_of(codes.codes[first + index]);
      // Adding a zero would lose the sign of -0.
      values[first + index] = format.has_offsets ? product + base : product;
    }
  }
}

// Inlined into unpack_block, the large formats would make the small ones save registers for them.
template <class Format>
[[gnu::noinline]] void unpack_as(const std::byte* block, BlockCodes& codes) {
  Format::unpack(block, codes);
}

template <class Format>
void decode_blocks(const std::byte* source, std::span<float> values) {
  constexpr TypeTraits sizes = traits(Format::type);
  BlockCodes codes;
  for (size_t block = 0; block < values.size() / sizes.block_elements; ++block) {
    Format::unpack(source + block * sizes.block_bytes, codes);
    expand<Format::type>(codes, &values[block * sizes.block_elements]);
  }
}

template <class Format>
void encode_blocks(std::span<const float> values, std::byte* destination) {
  constexpr TypeTraits sizes = traits(Format::type);
  using Chooser = std::conditional_t<code_format(Format::type).grid_elements != 0,
                                     GridQuantizer<Format::type>, Quantizer<Format::type>>;
  BlockCodes codes;
  for (size_t block = 0; block < values.size() / sizes.block_elements; ++block) {
    Chooser::choose_codes(&values[block * sizes.block_elements], codes);
    Format::pack(codes, destination + block * sizes.block_bytes);
  }
}

template <float (*Widen)(uint16_t)>
void widen_all(const std::byte* source, std::span<float> values) {
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = Widen(load_unaligned<uint16_t>(source + index * sizeof(uint16_t)));
  }
}

template <uint16_t (*Narrow)(float)>
void narrow_all(std::span<const float> values, std::byte* destination) {
  for (size_t index = 0; index < values.size(); ++index) {
    store_unaligned(destination + index * sizeof(uint16_t), Narrow(values[index]));
  }
}

}  // namespace

void unpack_block(ElementType type, const std::byte* block, BlockCodes& codes) {
  block_layout::with_format(type, [&](auto format) { unpack_as<decltype(format)>(block, codes); });
}

void decode(ElementType type, const std::byte* source, std::span<float> values) {
  if (type == ElementType::f32) {
    std::copy_n(source, values.size_bytes(), std::as_writable_bytes(values).data());
  } else if (type == ElementType::f16) {
    widen_all<half_to_float>(source, values);
  } else if (type == ElementType::bf16) {
    widen_all<bfloat_to_float>(source, values);
  } else if (!has_codes(type)) {
    decode_directly(type, source, values);
  } else {
    block_layout::with_format(
        type, [&](auto format) { decode_blocks<decltype(format)>(source, values); });
  }
}

void encode(ElementType type, std::span<const float> values, std::byte* destination) {
  if (type == ElementType::f32) {
    std::copy_n(std::as_bytes(values).data(), values.size_bytes(), destination);
  } else if (type == ElementType::f16) {
    narrow_all<float_to_half>(values, destination);
  } else if (type == ElementType::bf16) {
    narrow_all<float_to_bfloat>(values, destination);
  } else if (!can_encode(type)) {
    fail("{} can be read but not written; choose another type, such as Q4_K", traits(type).name);
  } else {
    block_layout::with_format(
        type, [&](auto format) { encode_blocks<decltype(format)>(values, destination); });
  }
}

}  // namespace burro
