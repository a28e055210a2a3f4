#include "backends/cpu/kernels/activations.hpp"
#include "backends/cpu/kernels/entry_points.hpp"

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

// Few models have one, so it stays out of the loop's code.
[[gnu::noinline]] Floats activated_up(Floats x, Activation activation) {
  return activated(x, activation);
}

// `parts` is a copy, which the stores cannot alias.
template <Activation Kind, bool ActivatesUp>
void finish_with(const Epilogue parts) {
  for (int token = 0; token < parts.token_count; ++token) {
    UNROLLED
    for (int row = 0; row < panel_rows; row += lanes) {
      Floats values = activated(biased(parts.sums, parts.bias, token, row), Kind);
      if (parts.up_sums != nullptr) {
        const Floats up = biased(parts.up_sums, parts.up_bias, token, row);
        values *= ActivatesUp ? activated_up(up, parts.up_activation) : up;
      }
      if (parts.residual != nullptr) {
        values += load_floats(parts.residual + token * parts.stride + row);
      }
      store(parts.output + token * parts.stride + row, values);
    }
  }
}

}  // namespace

void finish(const Epilogue& epilogue) {
  with_activation(epilogue.activation, [&]<Activation Kind>() INLINED {
    if (epilogue.up_activation == Activation::identity) {
      finish_with<Kind, false>(epilogue);
    } else {
      finish_with<Kind, true>(epilogue);
    }
  });
}

void normalize(const NormSettings& norm, const float* __restrict input, float* __restrict output) {
  const int64_t size = norm.size;
  const auto same = [](auto x) { return x; };
  const float mean = norm.kind == NormKind::layer ? sum_over(input, size, same) / size : 0;
  const auto squared_distance = [mean](auto x) { return (x - mean) * (x - mean); };
  const float squares = sum_over(input, size, squared_distance);
  const float spread = norm.kind == NormKind::length ? squares : squares / size;
  const float factor = 1 / __builtin_sqrtf(spread + norm.epsilon);
  const float* weight = norm.weight;
  for (int64_t index = 0; index < size; ++index) {
    output[index] = (input[index] - mean) * factor * (weight != nullptr ? weight[index] : 1);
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
  with_activation(activation, [=]<Activation Kind>() INLINED {
    for (int64_t index = 0; index < count; index += lanes) {
      store(output + index, activated(load_floats(input + index), Kind));
    }
  });
}

void soft_cap(float cap, const float* input, int64_t count, float* output) {
  for (int64_t index = 0; index < count; index += lanes) {
    store(output + index, cap * hyperbolic_tangent(load_floats(input + index) * (1 / cap)));
  }
}

void convolve(const ConvolutionSettings& settings, const float* const* inputs, float* output) {
  const ConvolutionSettings own = settings;  // a copy that the stores below cannot alias
  with_activation(own.activation, [=]<Activation Kind>() INLINED {
    for (int64_t index = 0; index < own.width; index += lanes) {
      Floats sum = own.bias != nullptr ? load_floats(own.bias + index) : Floats{};
      for (int tap = 0; tap < own.taps; ++tap) {
        const Floats weights = load_floats(own.weights + tap * own.width + index);
        sum = multiply_add(weights, load_floats(inputs[tap] + index), sum);
      }
      store(output + index, activated(sum, Kind));
    }
  });
}

}  // namespace burro::cpu::BURRO_ISA
