#pragma once

#include "backends/cpu/kernels/math.hpp"
#include "graph/ops.hpp"

namespace burro::cpu::BURRO_ISA {

// x * sigmoid(argument)
inline Floats times_sigmoid(Floats x, Floats argument) {
  return x / (1.0F + exponential(-argument));
}

inline Floats magnitude_of(Floats x) {
  return Floats(Ints(x) & INT32_MAX);
}

inline Floats hyperbolic_tangent(Floats x) {
  return times_sigmoid(broadcast(2.0F), x + x) - 1.0F;
}

// (1 + tanh(u)) / 2 is sigmoid(2u), and GELU's u is sqrt(2 / pi) * (x + 0.044715 x^3).
inline Floats gelu_by_tanh(Floats x) {
  constexpr float linear = 1.59576912F;
  constexpr float cubic = linear * 0.044715F;
  return times_sigmoid(x, x * multiply_add(x * x, broadcast(cubic), broadcast(linear)));
}

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, within 8e-8.
inline Floats gelu_by_erf(Floats x) {
  constexpr float slope = 0.2316419F;
  constexpr float peak_density = 0.39894228F;
  constexpr float terms[] = {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.31938153F};
  const Floats distance = magnitude_of(x);
  const Floats t = 1.0F / multiply_add(distance, broadcast(slope), broadcast(1.0F));
  const Floats tail = polynomial(terms, t) * t * peak_density * exponential(x * x * -0.5F);
  return maximum(Floats{}, x) - distance * tail;
}

// max(x, 0) + ln(1 + e) with e = exp(-|x|), and the logarithm as 2 artanh(e / (2 + e)).
inline Floats softplus(Floats x) {
  constexpr float terms[] = {2 / 13.0F, 2 / 11.0F, 2 / 9.0F, 2 / 7.0F, 2 / 5.0F, 2 / 3.0F, 2};
  const Floats small = exponential(-magnitude_of(x));
  const Floats ratio = small / (2.0F + small);
  return multiply_add(polynomial(terms, ratio * ratio), ratio, maximum(Floats{}, x));
}

ALWAYS_INLINE Floats activated(Floats x, Activation activation) {
  const Floats capped = minimum(broadcast(activation_clamp), x);
  switch (activation) {
    case Activation::silu:
      return times_sigmoid(x, x);
    case Activation::gelu_tanh:
      return gelu_by_tanh(x);
    case Activation::gelu_erf:
      return gelu_by_erf(x);
    case Activation::sigmoid:
      return times_sigmoid(broadcast(1.0F), x);
    case Activation::tanh:
      return hyperbolic_tangent(x);
    case Activation::relu:
      return maximum(Floats{}, x);
    case Activation::relu_squared:
      return x * maximum(Floats{}, x);
    case Activation::softplus:
      return softplus(x);
    case Activation::exp:
      return exponential(x);
    case Activation::clamped_silu:
      return times_sigmoid(capped, capped * clamped_silu_slope);
    case Activation::clamped_plus_one:
      return maximum(broadcast(-activation_clamp), capped) + 1.0F;
    case Activation::identity:
      break;
  }
  return x;
}

// Calls `loop.operator()<activation>()`, so that the choice is made outside the loop.
template <Activation Candidate = Activation::identity, class Loop>
ALWAYS_INLINE void with_activation(Activation activation, const Loop& loop) {
  if (activation == Candidate) {
    loop.template operator()<Candidate>();
  } else if constexpr (Candidate != last_activation) {
    with_activation<static_cast<Activation>(static_cast<int>(Candidate) + 1)>(activation, loop);
  }
}

}  // namespace burro::cpu::BURRO_ISA
