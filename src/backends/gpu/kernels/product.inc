// What both products share: decoding weights, and the epilogue.

PARAMETERS(ProductParameters)
READ(0, uint, weights)
READ(1, vec4, inputs)
WRITE(2, float, outputs)
READ(3, float, biases)
READ(4, float, residuals)
READ(5, uint, choices)

#include "activations.inc"

FUNCTION uint panel_of(uint expert, uint row) {
  return (expert * ((p.rows + panel_rows - 1u) / panel_rows) + row / panel_rows) * p.panel_words;
}

FUNCTION uint halfword_at(uint first_word, uint index) {
  return weights[first_word + index / 2u] >> (index % 2u * 16u) & 0xFFFFu;
}

FUNCTION float signed_byte(uint word, uint index) {
  return float(int(word << (24u - 8u * index)) >> 24);
}

// Two multipliers and two offsets, as bytes: for each half of the chunk.
FUNCTION uint group_word(uint panel, uint piece) {
  if (p.group_bytes == 0u) {
    return 0x01010101u;
  }
  if (p.group_bytes == 4u) {
    return weights[panel + p.groups_at + piece];
  }
  uint pair = halfword_at(panel + p.groups_at, piece);
  bool has_offset = (p.flags & pairs_scale_with_offset) != 0u;
  return has_offset ? (pair & 0xFFu) * 0x0101u + (pair >> 8u) * 0x01010000u : pair;
}

// The scales of a chunk's halves, and then their offsets.
FUNCTION vec4 factors_of(uint panel, uint lane, uint chunk) {
  if (variant >= half_floats) {
    return vec4(1.0f, 1.0f, 0.0f, 0.0f);
  }
  uint first = (chunk / p.block_chunks * panel_rows + lane) * p.scale_halves;
  uint bits = halfword_at(panel + p.scales_at, first);
  bool is_brain = (p.flags & has_brain_scales) != 0u;
  float scale = is_brain ? float_of_bits(bits << 16u) : low_half(bits) * p.scale_factor;
  float offset = 0.0f;
  if (p.scale_halves == 2u) {
    offset = low_half(halfword_at(panel + p.scales_at, first + 1u));
  }
  uint groups = group_word(panel, chunk * panel_rows + lane);
  return vec4(scale * signed_byte(groups, 0u), scale * signed_byte(groups, 1u),
              offset * signed_byte(groups, 2u), offset * signed_byte(groups, 3u));
}

FUNCTION uint chunk_word(uint panel, uint lane, uint chunk, uint word) {
  uint words = variant == level_codes ? 4u : variant == brain_floats ? half_floats : variant;
  return weights[panel + (chunk * words + word) * panel_rows + lane];
}

// `bits` bits of four codes, each in a byte, from the plane that begins at `first_word`.
FUNCTION uint plane_of(uint panel, uint lane, uint chunk, uint quad, uint first_word, uint bits) {
  uint word = chunk_word(panel, lane, chunk, first_word + quad * bits / 8u);
  return word >> (quad * bits % 8u) & 0x01010101u * ((1u << bits) - 1u);
}

FUNCTION float level_of(uint codes, uint index) {
  uint code = codes >> (8u * index) & 0xFFu;
  if (variant != level_codes) {
    return float(code) - p.zero_code;
  }
  uint low = code < 4u ? p.levels[0] : p.levels[1];
  uint high = code < 12u ? p.levels[2] : p.levels[3];
  return signed_byte(code < 8u ? low : high, code % 4u);
}

FUNCTION vec4 float_quad(uint panel, uint lane, uint chunk, uint quad) {
  if (variant == full_floats) {
    return vec4(float_of_bits(chunk_word(panel, lane, chunk, 4u * quad)),
                float_of_bits(chunk_word(panel, lane, chunk, 4u * quad + 1u)),
                float_of_bits(chunk_word(panel, lane, chunk, 4u * quad + 2u)),
                float_of_bits(chunk_word(panel, lane, chunk, 4u * quad + 3u)));
  }
  uint first = chunk_word(panel, lane, chunk, 2u * quad);
  uint second = chunk_word(panel, lane, chunk, 2u * quad + 1u);
  if (variant == brain_floats) {
    return vec4(float_of_bits(first << 16u), float_of_bits(first & 0xFFFF0000u),
                float_of_bits(second << 16u), float_of_bits(second & 0xFFFF0000u));
  }
  return vec4(low_half(first), high_half(first), low_half(second), high_half(second));
}

FUNCTION vec4 weight_quad(uint panel, uint lane, uint chunk, uint quad, vec4 factors) {
  if (variant >= half_floats) {
    return float_quad(panel, lane, chunk, quad);
  }
  uint low_bits = variant == 8u ? 8u : variant >= 4u ? 4u : 2u;
  uint codes = plane_of(panel, lane, chunk, quad, 0u, low_bits);
  if (variant != level_codes && variant > low_bits) {
    codes |= plane_of(panel, lane, chunk, quad, low_bits, variant - low_bits) << low_bits;
  }
  float scale = quad < 4u ? factors.x : factors.y;
  float offset = quad < 4u ? factors.z : factors.w;
  return vec4(level_of(codes, 0u) * scale + offset, level_of(codes, 1u) * scale + offset,
              level_of(codes, 2u) * scale + offset, level_of(codes, 3u) * scale + offset);
}

// Only float weights have rows that end inside a chunk, and what follows there may be NaN.
FUNCTION vec4 input_quad(uint token, uint chunk, uint quad) {
  uint column = chunk * chunk_columns + 4u * quad;
  vec4 x = inputs[token / p.choices_of_an_input * p.input_stride + column / 4u];
  if (variant >= half_floats && column + 4u > p.columns) {
    return vec4(column < p.columns ? x.x : 0.0f, column + 1u < p.columns ? x.y : 0.0f,
                column + 2u < p.columns ? x.z : 0.0f, 0.0f);
  }
  return x;
}

FUNCTION void finish(uint expert, uint token, uint row, float sum) {
  uint place = token * p.output_stride + row;
  sum += (p.flags & has_bias) != 0u ? biases[expert * p.rows + row] : 0.0f;
  sum = activated(sum, p.activation);
  sum = p.limit > 0.0f ? clamped(sum, p.limit) : sum;
  sum *= (p.flags & multiplies_output) != 0u ? outputs[place] : 1.0f;
  outputs[place] = sum + ((p.flags & has_residual) != 0u ? residuals[place] : 0.0f);
}
