#pragma once

#include "backends/cpu/column_layout.hpp"
#include "backends/cpu/kernels/vectors.hpp"

// Reads codes that lie column by column (see column_layout.hpp) as the quads of panels.
namespace burro::cpu::BURRO_ISA {

ALWAYS_INLINE const std::byte* column_of(const ColumnSlice& slice, unsigned column) {
  return slice.first_column + column % chunk_columns * slice.layout.stream_stride +
         column / chunk_columns * slice.layout.column_bytes;
}

// From a column to its like in the next slice.
ALWAYS_INLINE int64_t slice_bytes_of(const ColumnSlice& slice) {
  return slice_columns / chunk_columns * slice.layout.column_bytes;
}

// Alternates the elements of the low or the high half of each 16 bytes: one instruction everywhere.
template <class Element, int Half>
ALWAYS_INLINE Ints interleave(Ints left, Ints right) {
  using Vector [[gnu::vector_size(sizeof(Ints))]] = Element;
  constexpr int count = sizeof(Ints) / sizeof(Element);
  constexpr int segment = 16 / sizeof(Element);
  return [=]<int... Places>(std::integer_sequence<int, Places...>) INLINED {
    return Ints(__builtin_shufflevector(Vector(left), Vector(right),
                                        (Places % 2 * count + Places / segment * segment +
                                         (Half * segment + Places % segment) / 2)...));
  }
  (std::make_integer_sequence<int, count>());
}

// Where one band is in every column.
template <PanelLayout Layout>
class BandCodes {
 public:
  using Quads = Ints[bundle_panels];

  BandCodes(const ColumnLayout& layout, int64_t band)
      : low_at_(band * Layout.low_bits / 8 * line_bytes),
        high_at_(layout.high_bits_at + band * Layout.high_bits / 8 * line_bytes),
        low_shift_(band * Layout.low_bits % 8),
        high_shift_(band * Layout.high_bits % 8) {}

  // One vector of each panel's quad, from four columns.
  ALWAYS_INLINE void read(const std::byte* const* columns, int vector, Quads& quads) const {
    const Ints first = codes(columns[0], vector);
    const Ints second = codes(columns[1], vector);
    const Ints third = codes(columns[2], vector);
    const Ints fourth = codes(columns[3], vector);
    const Ints left_low = interleave<uint8_t, 0>(first, second);
    const Ints left_high = interleave<uint8_t, 1>(first, second);
    const Ints right_low = interleave<uint8_t, 0>(third, fourth);
    const Ints right_high = interleave<uint8_t, 1>(third, fourth);
    quads[0] = interleave<uint16_t, 0>(left_low, right_low);
    quads[1] = interleave<uint16_t, 1>(left_low, right_low);
    quads[2] = interleave<uint16_t, 0>(left_high, right_high);
    quads[3] = interleave<uint16_t, 1>(left_high, right_high);
  }

  ALWAYS_INLINE void fetch(const std::byte* column, int64_t ahead = 0) const {
    prefetch(column, low_at_ + ahead);
    if constexpr (Layout.high_bits > 0) {
      prefetch(column, high_at_ + ahead);
    }
  }

 private:
  template <int Bits>
  ALWAYS_INLINE static Ints plane(const std::byte* line, int shift) {
    return Bits == 8 ? load<Ints>(line) : load<Ints>(line) >> shift & each_byte((1 << Bits) - 1);
  }

  ALWAYS_INLINE Ints codes(const std::byte* column, int vector) const {
    column += vector * sizeof(Ints);
    const Ints low = plane<Layout.low_bits>(column + low_at_, low_shift_);
    if constexpr (Layout.high_bits > 0) {
      return low | plane<Layout.high_bits>(column + high_at_, high_shift_) << Layout.low_bits;
    }
    return low;
  }

  int64_t low_at_;
  int64_t high_at_;
  int low_shift_;
  int high_shift_;
};

}  // namespace burro::cpu::BURRO_ISA
