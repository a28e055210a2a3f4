#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

// Transposes in squares of the 16-byte vectors that every processor has. Nothing need be aligned.
namespace burro {

template <class Byte>
struct ByteRows {
  Byte* first;
  int64_t stride;

  ByteRows from(int64_t row, int64_t byte) const { return {first + row * stride + byte, stride}; }
};

template <class Element>
class Square {
 public:
  static constexpr int vector_bytes = 16;
  static constexpr int side = vector_bytes / sizeof(Element);

  static void transpose(ByteRows<const std::byte> source, ByteRows<std::byte> target) {
    Row rows[side];
    for (int row = 0; row < side; ++row) {
      std::memcpy(&rows[row], source.from(row, 0).first, sizeof(Row));
    }
    for (int bit = 1; bit < side; bit *= 2) {
      riffle(rows, std::make_integer_sequence<int, side>());
    }
    for (int row = 0; row < side; ++row) {
      std::memcpy(target.from(row, 0).first, &rows[row], sizeof(Row));
    }
  }

 private:
  using Row [[gnu::vector_size(vector_bytes)]] = Element;
  static constexpr int half = side / 2;

  // Interleaves the upper half's elements with the lower half's, which turns the bits of each
  // element's index by one.
  template <int... Places>
  static void riffle(Row (&rows)[side], std::integer_sequence<int, Places...> /*places*/) {
    const Row earlier[side] = {rows[Places]...};
    for (int row = 0; row < half; ++row) {
      const Row upper = earlier[row];
      const Row lower = earlier[half + row];
      rows[2 * row] = __builtin_shufflevector(upper, lower, (Places / 2 + Places % 2 * side)...);
      rows[2 * row + 1] =
          __builtin_shufflevector(upper, lower, (half + Places / 2 + Places % 2 * side)...);
    }
  }
};

// `rows` and `columns` are the source's.
template <class Element>
void transpose(ByteRows<const std::byte> source, int64_t rows, int64_t columns,
               ByteRows<std::byte> target) {
  constexpr int64_t size = sizeof(Element);
  constexpr int side = Square<Element>::side;
  const int64_t square_rows = rows / side * side;
  const int64_t square_columns = columns / side * side;
  for (int64_t row = 0; row < square_rows; row += side) {
    for (int64_t column = 0; column < square_columns; column += side) {
      Square<Element>::transpose(source.from(row, column * size), target.from(column, row * size));
    }
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = row < square_rows ? square_columns : 0; column < columns; ++column) {
      std::memcpy(target.from(column, row * size).first, source.from(row, column * size).first,
                  size);
    }
  }
}

}  // namespace burro
