// The numbers are those of `Activation`.

FUNCTION float sigmoid(float x) {
  return 1.0f / (1.0f + exp(min(-x, 80.0f)));
}

// Near zero the general form would lose its digits.
FUNCTION float hyperbolic_tangent(float x) {
  return abs(x) < 0.05f ? x - x * x * x / 3.0f : 2.0f * sigmoid(2.0f * x) - 1.0f;
}

// Abramowitz and Stegun, 7.1.26: within 2e-7.
FUNCTION float error_function(float x) {
  float t = 1.0f / (1.0f + 0.3275911f * abs(x));
  float high = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
  float magnitude = 1.0f - t * (0.254829592f + t * (-0.284496736f + t * high)) * exp(-x * x);
  return x < 0.0f ? -magnitude : magnitude;
}

FUNCTION float clamped(float x, float bound) {
  return min(max(x, -bound), bound);
}

FUNCTION float activated(float x, uint activation) {
  float clamp_at = 7.0f;
  switch (activation) {
    case 1u:
      return x * sigmoid(x);
    case 2u:
      return x * sigmoid(1.595769122f * (x + 0.044715f * x * x * x));
    case 3u:
      return 0.5f * x * (1.0f + error_function(0.7071067812f * x));
    case 4u:
      return sigmoid(x);
    case 5u:
      return hyperbolic_tangent(x);
    case 6u:
      return max(x, 0.0f);
    case 7u:
      return x * max(x, 0.0f);
    case 8u:
      return max(x, 0.0f) + log(1.0f + exp(-abs(x)));
    case 9u:
      return exp(x);
    case 10u:
      return min(x, clamp_at) * sigmoid(1.702f * min(x, clamp_at));
    case 11u:
      return clamped(x, clamp_at) + 1.0f;
    default:
      return x;
  }
}
