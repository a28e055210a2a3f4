#include "blocks/rotation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "base/log.hpp"

namespace burro {
namespace {

// transformers 4 keeps these under "rope_scaling", and transformers 5 under "rope_parameters".
#define ROPE_NAMES(name) \
  "rope_scaling." name, "rope_parameters." name, "rope_parameters.full_attention." name
#define ROPE_KEY(gguf, name) \
  Key {                      \
    gguf, {                  \
      ROPE_NAMES(name)       \
    }                        \
  }
constexpr Key base_key{"rope.freq_base", {ROPE_NAMES("rope_theta"), "rope_theta"}};
constexpr Key width_key{"rope.dimension_count", {}};
constexpr Key fraction_key{"", {ROPE_NAMES("partial_rotary_factor"), "partial_rotary_factor"}};
constexpr Key kind_key{"rope.scaling.type", {ROPE_NAMES("rope_type"), ROPE_NAMES("type")}};
constexpr Key window_base_key{
    "rope.freq_base_swa", {"rope_parameters.sliding_attention.rope_theta", "rope_local_base_freq"}};
constexpr Key window_width_key{"rope.dimension_count_swa", {}};
constexpr Key window_kind_key{"", {"rope_parameters.sliding_attention.rope_type"}};
constexpr Key old_linear_key{"rope.scale_linear", {}};
constexpr Key factor_key = ROPE_KEY("rope.scaling.factor", "factor");
constexpr Key trained_length_key =
    ROPE_KEY("rope.scaling.original_context_length", "original_max_position_embeddings");

constexpr Key yarn_fast_key = ROPE_KEY("rope.scaling.yarn_beta_fast", "beta_fast");
constexpr Key yarn_slow_key = ROPE_KEY("rope.scaling.yarn_beta_slow", "beta_slow");
constexpr Key yarn_rounds_key = ROPE_KEY("rope.scaling.yarn_truncate", "truncate");
constexpr Key yarn_amplitude_key = ROPE_KEY("rope.scaling.yarn_attn_factor", "attention_factor");
constexpr Key yarn_multiplier_key = ROPE_KEY("rope.scaling.yarn_log_multiplier", "mscale_all_dim");
constexpr Key yarn_own_multiplier_key = ROPE_KEY("", "mscale");
constexpr Key yarn_blend_key{"rope.scaling.yarn_ext_factor", {}};
constexpr Key amplitude_key{"rope.scaling.attn_factor", {}};

// GGUF stores Llama 3's scaling as a tensor of divisors, not as these.
constexpr Key llama3_factor_key = ROPE_KEY("", "factor");
constexpr Key llama3_length_key = ROPE_KEY("", "original_max_position_embeddings");
constexpr Key llama3_low_key = ROPE_KEY("", "low_freq_factor");
constexpr Key llama3_high_key = ROPE_KEY("", "high_freq_factor");

#undef ROPE_KEY
#undef ROPE_NAMES

constexpr double amplitude_slope = 0.1;
constexpr double full_turn = 2 * std::numbers::pi;

struct Frequencies {
  double base;
  std::vector<float> values;
  float amplitude = 1;
  double score_factor = 1;

  void divide(const std::vector<float>& divisors) {
    std::ranges::transform(values, divisors, values.begin(), std::divides());
  }
};

// In float, as transformers does: far into a context, the last bit moves the angle.
Frequencies plain_frequencies(double base, int64_t width) {
  Frequencies frequencies{base};
  for (int64_t index = 0; index < width; index += 2) {
    const float exponent = static_cast<float>(index) / static_cast<float>(width);
    frequencies.values.push_back(1 / std::pow(static_cast<float>(base), exponent));
  }
  return frequencies;
}

// The divisor that keeps the share `kept` of a frequency, and slows the rest by `factor`.
float blended_divisor(double kept, double factor) {
  kept = std::clamp(kept, 0.0, 1.0);
  return static_cast<float>(1 / (kept + (1 - kept) / factor));
}

int64_t trained_length(Settings& settings, const Key& key) {
  return settings.size(key, settings.kept_size(keys::context_length), max_context_length);
}

void scale_linearly(Settings& settings, Frequencies& frequencies) {
  const Key& key = settings.find<double>(old_linear_key) ? old_linear_key : factor_key;
  // GGUF writers say "no scaling" by a factor of 0, or by none.
  if (settings.is_gguf() && settings.find<double>(key).value_or(0) == 0) {
    return;
  }
  settings.keep(kind_key, std::string("linear"));
  frequencies.divide(std::vector<float>(frequencies.values.size(), settings.number(key)));
}

void divide_and_keep(const Scope& model, Frequencies& frequencies,
                     const std::vector<float>& divisors) {
  frequencies.divide(divisors);
  model.tensors.keep(model.weight_of(tensors::rope_divisors),
                     Weight::from_floats("rope divisors", {std::ssize(divisors)}, divisors));
}

void scale_as_llama3(const Scope& model, Frequencies& frequencies) {
  Settings& settings = model.settings;
  const double factor = settings.number(llama3_factor_key);
  const double low = settings.number(llama3_low_key);
  const double high = settings.number(llama3_high_key);
  const int64_t length = trained_length(settings, llama3_length_key);
  std::vector<float> divisors;
  for (const float frequency : frequencies.values) {
    const double turns = length * static_cast<double>(frequency) / full_turn;
    divisors.push_back(
        blended_divisor(turns >= high ? 1 : (turns - low) / std::abs(high - low), factor));
  }
  divide_and_keep(model, frequencies, divisors);
}

// Gemma 4 turns only the first pairs, at the frequencies that they have in a whole head.
void scale_proportionally(const Scope& model, Frequencies& frequencies) {
  constexpr float standstill = 1e30F;
  model.settings.require(llama3_factor_key, 1.0);
  const double fraction = std::min(model.settings.number(fraction_key, 1.0), 1.0);
  std::vector<float> divisors(frequencies.values.size(), standstill);
  std::fill_n(divisors.begin(), static_cast<int64_t>(fraction * divisors.size()), 1.0F);
  divide_and_keep(model, frequencies, divisors);
}

// DeepSeek sharpens the whole score, where other models lengthen only the turned part of a head.
void apply_yarn_amplitude(Settings& settings, const RotationStyle& style, double factor,
                          Frequencies& frequencies) {
  const double growth = std::log(std::max(factor, 1.0));
  const double given = settings.find<double>(yarn_multiplier_key).value_or(0);
  if (given == 0) {
    frequencies.amplitude = static_cast<float>(1 + amplitude_slope * growth);
    return;
  }
  if (!style.yarn_scales_scores) {
    settings.refuse(yarn_multiplier_key);
  }
  if (!settings.is_gguf() && settings.find<double>(yarn_own_multiplier_key) != given) {
    settings.refuse(yarn_multiplier_key, "is supported only with an equal mscale");
  }
  const double slope =
      settings.number(yarn_multiplier_key) * (settings.is_gguf() ? 1 : amplitude_slope);
  settings.keep(yarn_multiplier_key, slope);
  frequencies.score_factor = std::pow(1 + slope * growth, 2);
}

void refuse_yarn_variants(const Settings& settings) {
  settings.require(yarn_blend_key, 1.0);
  // llama.cpp's converter also fills this key from "attn_factor", which transformers does not read.
  if (settings.is_gguf() && settings.find<double>(yarn_amplitude_key)) {
    log::warn("{} is not applied, as in llama.cpp", yarn_amplitude_key.gguf);
  } else {
    settings.require_absent(yarn_amplitude_key);
  }
}

void scale_as_yarn(Settings& settings, const RotationStyle& style, Frequencies& frequencies) {
  constexpr double usual_fast_turns = 32;
  constexpr double usual_slow_turns = 1;
  constexpr double narrowest_ramp = 0.001;
  refuse_yarn_variants(settings);
  settings.keep(kind_key, std::string("yarn"));
  const double factor = settings.number(factor_key);
  const int64_t length = trained_length(settings, trained_length_key);
  const auto pairs = static_cast<double>(frequencies.values.size());

  // The pair that makes `turns` full turns over the trained length.
  const auto pair_with = [&](double turns) {
    return pairs * std::log(length / (turns * full_turn)) / std::log(frequencies.base);
  };
  const double fast = pair_with(settings.number(yarn_fast_key, usual_fast_turns));
  const double slow = pair_with(settings.number(yarn_slow_key, usual_slow_turns));
  const bool rounds =
      settings.find<bool>(yarn_rounds_key).value_or(!settings.is_gguf() || style.rounds_yarn_range);
  settings.keep(yarn_rounds_key, rounds);
  const double first = std::max(rounds ? std::floor(fast) : fast, 0.0);
  const double last = std::min(rounds ? std::ceil(slow) : slow, 2 * pairs - 1);
  const double ramp = last == first ? narrowest_ramp : last - first;
  std::vector<float> divisors(frequencies.values.size());
  for (size_t pair = 0; pair < divisors.size(); ++pair) {
    divisors[pair] = blended_divisor(1 - (pair - first) / ramp, factor);
  }
  frequencies.divide(divisors);
  apply_yarn_amplitude(settings, style, factor, frequencies);

  const auto stretched =
      static_cast<int64_t>(std::min<double>(factor * length, max_context_length));
  settings.keep(keys::context_length,
                std::max(stretched, settings.kept_size(keys::context_length)));
}

void apply_scaling(const Scope& model, const RotationStyle& style, Frequencies& frequencies) {
  Settings& settings = model.settings;
  settings.require(amplitude_key, 1.0);
  const std::string kind =
      settings.find<std::string>(kind_key).value_or(settings.is_gguf() ? "linear" : "default");
  if (kind == "linear") {
    scale_linearly(settings, frequencies);
  } else if (kind == "yarn") {
    scale_as_yarn(settings, style, frequencies);
  } else if (kind == "llama3" && !settings.is_gguf()) {
    scale_as_llama3(model, frequencies);
  } else if (kind == "proportional" && !settings.is_gguf()) {
    scale_proportionally(model, frequencies);
  } else if (kind != "default" && kind != "none") {
    settings.refuse(kind_key, "is not supported; linear, yarn, llama3 and proportional are");
  }
  if (const TensorId id = model.weight_of(tensors::rope_divisors); model.tensors.has(id)) {
    frequencies.divide(model.tensors.get(id, {std::ssize(frequencies.values)}).to_floats());
  }
}

int64_t read_width(Settings& settings, const Key& key, int64_t usual, int64_t head_size) {
  const int64_t width = settings.size(key, usual, head_size);
  if (width % 2 != 0) {
    settings.refuse(settings.is_gguf() ? key : keys::key_size, "must be even");
  }
  return width;
}

double read_fraction(Settings& settings, const RotationStyle& style) {
  if (style.fraction) {
    return std::min(settings.number(fraction_key, style.fraction), 1.0);
  }
  if (settings.find<std::string>(kind_key) != "proportional") {
    settings.require(fraction_key, 1.0);
  }
  return 1;
}

ValueId make_table(const Scope& model, const Frequencies& frequencies) {
  if (!std::ranges::all_of(frequencies.values, [](float value) { return std::isfinite(value); })) {
    model.settings.refuse(base_key, "and its scaling give frequencies that are not finite");
  }
  return model.graph.rotation_table({
      .positions = model.graph.positions(),
      .frequencies = model.graph.constant(frequencies.values),
      .amplitude = frequencies.amplitude,
  });
}

}  // namespace

Rotation read_rotation(const Scope& model, int64_t head_size, const RotationStyle& style) {
  Settings& settings = model.settings;
  const auto usual_width = static_cast<int64_t>(head_size * read_fraction(settings, style));
  const int64_t width = read_width(settings, width_key, usual_width, head_size);
  Frequencies frequencies = plain_frequencies(settings.number(base_key, style.base), width);
  apply_scaling(model, style, frequencies);
  // Reordering a whole head does not make the pairs adjacent if only a part of it turns.
  const bool has_gguf_pairs = settings.is_gguf() && (!style.fraction || width == head_size);
  return {
      .table = make_table(model, frequencies),
      .pairing = has_gguf_pairs ? style.gguf_pairing : style.folder_pairing,
      .gguf_pairing = style.gguf_pairing,
      .score_factor = frequencies.score_factor,
  };
}

Rotation read_window_rotation(const Scope& model, int64_t head_size) {
  Settings& settings = model.settings;
  settings.require<std::string>(window_kind_key, "default");
  const int64_t width = read_width(settings, window_width_key, head_size, head_size);
  const double base = settings.number(window_base_key, RotationStyle().base);
  return {make_table(model, plain_frequencies(base, width)), Pairing::halves, Pairing::halves};
}

}  // namespace burro
