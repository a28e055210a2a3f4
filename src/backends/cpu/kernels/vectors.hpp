#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "backends/cpu/panel_layout.hpp"

// This folder is compiled once for each instruction set, which the build names in BURRO_ISA. All
// its code lives in that namespace and uses no inline function from outside, not even the standard
// library's: the linker could keep this copy of one, and run it on a processor that cannot.
#include BURRO_VECTORS_HEADER

// A tile is fast only if its small loops vanish and its arrays become registers.
#if defined(__clang__)
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define ROLLED _Pragma("GCC unroll 1")
#define ALWAYS_INLINE [[gnu::always_inline]] inline
#define INLINED __attribute__((always_inline))  // the same for a lambda

namespace burro::cpu::BURRO_ISA {

constexpr int panel_vectors = panel_rows / lanes;

// A tile is at least two vectors wide, so that each input that it loads is used twice.
constexpr int tile_panels = panel_vectors > 1 ? 1 : 2;
constexpr int tile_vectors = tile_panels * panel_vectors;

constexpr int float_mantissa_bits = 23;

using Words = int16_t __attribute__((vector_size(sizeof(Ints))));
using WrappingInts = uint32_t __attribute__((vector_size(sizeof(Ints))));

struct Half {
  uint16_t bits;
};

struct Bfloat {
  uint16_t bits;
};

template <class Item>
struct Strided {
  Item* first;
  int64_t stride;  // bytes

  Item& operator[](int64_t index) const {
    using Byte = std::conditional_t<std::is_const_v<Item>, const std::byte, std::byte>;
    return *reinterpret_cast<Item*>(reinterpret_cast<Byte*>(first) + index * stride);
  }

  Strided from(int64_t index) const { return {&(*this)[index], stride}; }
};

template <class Vector>
ALWAYS_INLINE Vector load(const void* source) {
  Vector vector;
  __builtin_memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
ALWAYS_INLINE void store(void* destination, Vector vector) {
  __builtin_memcpy(destination, &vector, sizeof vector);
}

inline Floats load_floats(const float* source) {
  return load<Floats>(source);
}

inline Floats load_floats(const Half* source) {
  return load_halves(source);
}

inline Floats load_floats(const Bfloat* source) {
  return load_bfloats(source);
}

inline Floats load_floats(const int8_t* source) {
  return __builtin_convertvector(load_bytes_as_ints(source), Floats);
}

inline Floats broadcast(float value) {
  return value - Floats{};
}

inline Ints broadcast(int32_t value) {
  return value + Ints{};
}

inline Floats to_floats(Ints values) {
  return __builtin_convertvector(values, Floats);
}

// A template, so that it gives way to an instruction set's own.
template <class Word>
ALWAYS_INLINE Ints look_up_words(const Word* table, const uint8_t* indices) {
  return [=]<int... Lanes>(std::integer_sequence<int, Lanes...>) INLINED {
    return Ints{table[indices[Lanes]]...};
  }
  (std::make_integer_sequence<int, lanes>());
}

// The low 16 bits of each lane of `low`, and above them those of `high`.
ALWAYS_INLINE Ints join_low_words(Words low, Words high) {
  return [=]<int... Places>(std::integer_sequence<int, Places...>) INLINED {
    return Ints(__builtin_shufflevector(low, high, (Places / 2 * 2 + Places % 2 * 2 * lanes)...));
  }
  (std::make_integer_sequence<int, 2 * lanes>());
}

ALWAYS_INLINE Ints repeat_low_words(Ints values) {
  return join_low_words(Words(values), Words(values));
}

constexpr int32_t each_byte(unsigned byte) {
  return static_cast<int32_t>(0x01010101U * byte);
}

// Shifts each lane so that bit `from` becomes bit `to`.
ALWAYS_INLINE Ints move_bit(Ints words, int from, int to) {
  return from >= to ? words >> (from - to) : words << (to - from);
}

// As a function of its own, GCC would find that it has no effect and drop the calls.
ALWAYS_INLINE void prefetch(const void* address, int64_t ahead) {
  __builtin_prefetch(static_cast<const char*>(address) + ahead);
}

// Leaves the registers to the sums that change more often.
ALWAYS_INLINE void keep_in_memory(void* object) {
  asm volatile("" : : "r"(object) : "memory");
}

template <class Number>
constexpr Number smaller(Number left, Number right) {
  return left < right ? left : right;
}

template <class Number>
constexpr Number larger(Number left, Number right) {
  return left < right ? right : left;
}

template <int Largest, int Smallest = 1, class Tile>
ALWAYS_INLINE void call_with_size(int size, int first, const Tile& tile) {
  if (size == Largest) {
    tile.template operator()<Largest>(first);
  } else if constexpr (Largest > Smallest) {
    call_with_size<Largest - 1, Smallest>(size, first, tile);
  }
}

// The smallest tile that for_each_tile uses for at least `count` items.
constexpr int smallest_tile(int largest, int count) {
  int smallest = largest;
  for (int items = count; items < count + largest; ++items) {
    smallest = smaller(smallest, items / ((items + largest - 1) / largest));
  }
  return smallest;
}

// Covers `count` items with calls of `tile.operator()<Size>(first)`, in tiles of even size, because
// a very small one is slow. Knowing that there are at least `Fewest` saves compiling small tiles.
template <int Largest, int Fewest = 1, class Tile>
ALWAYS_INLINE void for_each_tile(int count, const Tile& tile) {
  int tiles = (count + Largest - 1) / Largest;
  for (int first = 0; first < count; --tiles) {
    const int size = (count - first + tiles - 1) / tiles;
    call_with_size<Largest, smallest_tile(Largest, Fewest)>(size, first, tile);
    first += size;
  }
}

}  // namespace burro::cpu::BURRO_ISA
