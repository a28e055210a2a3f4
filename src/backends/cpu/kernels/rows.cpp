#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/math.hpp"

// Kernels that work along a row.
namespace burro::cpu::BURRO_ISA {
namespace {

// The sum of term(x) over a row. `term` takes a vector or a single float.
template <class Term>
float sum_over(const float* row, int64_t count, const Term& term) {
  Floats sums[panel_vectors] = {};
  int64_t index = 0;
  for (; index + panel_rows <= count; index += panel_rows) {
    UNROLLED
    for (int vector = 0; vector < panel_vectors; ++vector) {
      sums[vector] += term(load_floats(row + index + vector * lanes));
    }
  }
  for (int vector = 1; vector < panel_vectors; ++vector) {
    sums[0] += sums[vector];
  }
  float sum = sum_of_lanes(sums[0]);
  for (; index < count; ++index) {
    sum += term(row[index]);
  }
  return sum;
}

template <int Stride>
void rotate_pairs(const float* table, int64_t pairs, int64_t partner, const float* __restrict input,
                  float* __restrict output) {
  for (int64_t pair = 0; pair < pairs; ++pair) {
    const float first = input[pair * Stride];
    const float second = input[pair * Stride + partner];
    output[pair * Stride] = first * table[pair] - second * table[pairs + pair];
    output[pair * Stride + partner] = second * table[pair] + first * table[pairs + pair];
  }
}

Floats biased(const float* sums, const float* bias, int token, int row) {
  const Floats values = load_floats(sums + token * panel_rows + row);
  return bias == nullptr ? values : values + load_floats(bias + row);
}

}  // namespace

void finish(const Epilogue& epilogue) {
  const Epilogue parts = epilogue;  // a copy that the stores below cannot alias
  for (int token = 0; token < parts.token_count; ++token) {
    UNROLLED
    for (int row = 0; row < panel_rows; row += lanes) {
      Floats values = activated(biased(parts.sums, parts.bias, token, row), parts.activation);
      if (parts.up_sums != nullptr) {
        values *= biased(parts.up_sums, parts.up_bias, token, row);
      }
      if (parts.residual != nullptr) {
        values += load_floats(parts.residual + token * parts.stride + row);
      }
      store(parts.output + token * parts.stride + row, values);
    }
  }
}

void normalize(const NormSettings& norm, const float* __restrict input, float* __restrict output) {
  const int64_t size = norm.size;
  const auto same = [](auto x) { return x; };
  const float mean = norm.kind == NormKind::layer ? sum_over(input, size, same) / size : 0;
  const auto squared_distance = [mean](auto x) { return (x - mean) * (x - mean); };
  const float variance = sum_over(input, size, squared_distance) / size;
  const float factor = 1 / __builtin_sqrtf(variance + norm.epsilon);
  for (int64_t index = 0; index < size; ++index) {
    output[index] = (input[index] - mean) * factor * norm.weight[index];
  }
  for (int64_t index = 0; norm.bias != nullptr && index < size; ++index) {
    output[index] += norm.bias[index];
  }
}

void rotate(Pairing pairing, const float* table, int64_t pairs, const float* input, float* output) {
  if (pairing == Pairing::adjacent) {
    rotate_pairs<2>(table, pairs, 1, input, output);
  } else {
    rotate_pairs<1>(table, pairs, pairs, input, output);
  }
}

void activate(Activation activation, const float* input, int64_t count, float* output) {
  for (int64_t index = 0; index < count; index += lanes) {
    store(output + index, activated(load_floats(input + index), activation));
  }
}

}  // namespace burro::cpu::BURRO_ISA
