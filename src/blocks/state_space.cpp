#include "blocks/state_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/arithmetic.hpp"
#include "blocks/convolution.hpp"
#include "blocks/folding.hpp"
#include "tensor/scaled.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

constexpr Key widening_key{"", {"expand", "mamba_expand"}};
constexpr Key bias_key{"", {"use_bias", "mamba_proj_bias"}};
constexpr Key uses_convolution_bias_key{"", {"use_conv_bias", "mamba_conv_bias"}};
constexpr Key step_rank_key{"ssm.time_step_rank", {"time_step_rank", "mamba_dt_rank"}};
constexpr Key step_limits_key{"", {"mamba_dt_limit", "time_step_limit"}};
constexpr Key norms_selection_key{"ssm.dt_b_c_rms", {}};
constexpr Key selection_epsilon_key{"ssm.dt_b_c_rms_epsilon", {"mixer_rms_eps"}};

constexpr TensorName selection{"blk.{}.ssm_x", "layers.{}.mixer.x_proj"};
constexpr TensorName step_projection{"blk.{}.ssm_dt", "layers.{}.mixer.dt_proj"};
constexpr TensorName skip{"blk.{}.ssm_d", "layers.{}.mixer.D", bare};

enum Selected { selected_steps, selected_keys, selected_queries };
constexpr std::array<TensorName, 3> selection_norms{{
    {"blk.{}.ssm_dt_norm", "layers.{}.mixer.dt_layernorm"},
    {"blk.{}.ssm_b_norm", "layers.{}.mixer.b_layernorm"},
    {"blk.{}.ssm_c_norm", "layers.{}.mixer.c_layernorm"},
}};

StateSpaceSizes read_sizes(Settings& settings, std::optional<int64_t> usual_inner_width = {}) {
  constexpr int64_t usual_widening = 2;
  read_activation(settings, Activation::silu);
  if (!usual_inner_width) {
    usual_inner_width = settings.size(widening_key, usual_widening) * settings.size(keys::width);
  }
  return {
      .inner_width = settings.size(keys::scan_width, usual_inner_width),
      .state_size = settings.size(keys::scan_key_size),
      .taps = settings.size(keys::convolution_taps, std::nullopt, max_convolution_taps),
      .bias = read_bias(settings, bias_key),
      .convolution_bias = read_bias(settings, uses_convolution_bias_key, /*usually_present=*/true),
  };
}

// (scanned + skip * signal) * silu(gate)
ValueId skip_and_gate(const Scope& layer, ValueId scanned, ValueId signal, const Shape& skip_shape,
                      ValueId gate) {
  GraphBuilder& graph = layer.graph;
  const ValueId skipped = graph.multiply(signal, layer.row({skip, layer.layer, ""}, skip_shape));
  return graph.multiply(graph.add(scanned, skipped), graph.activate(gate, Activation::silu));
}

std::vector<ValueId> scaled_parts(const Mamba2Block& block, const Scope& layer, ValueId input) {
  const int64_t inner = block.sizes.inner_width;
  const int64_t key_width = block.groups * block.sizes.state_size;
  std::vector parts =
      linear_parts(layer, tensors::scan_input, input,
                   {inner, inner, key_width, key_width, block.heads}, block.sizes.bias);
  if (std::ranges::all_of(block.part_scales, [](double scale) { return scale == 1; })) {
    return parts;
  }
  std::vector<float> factors;
  for (size_t index = 0; index < parts.size(); ++index) {
    const double scale = block.part_scales.at(index);
    factors.insert(factors.end(), layer.graph.width(parts[index]), static_cast<float>(scale));
    parts[index] = layer.graph.scale(parts[index], scale);
  }
  const TensorId id = layer.weight_of(tensors::scan_input);
  layer.tensors.keep(id, scaled_rows(layer.tensors.kept_weight(id), factors));
  return parts;
}

}  // namespace

float rate_from_logarithm(float logarithm) {
  return -std::exp(logarithm);
}

ValueId MambaBlock::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const auto [inner, state, taps, bias, convolution_bias] = sizes;
  const std::vector halves = linear_parts(layer, tensors::scan_input, input, {inner, inner}, bias);
  const ConvolutionWeights weights =
      convolution_weights(layer, tensors::convolution, inner, taps, convolution_bias);
  const ValueId signal = convolve(layer, {halves[0]}, weights, Activation::silu).front();

  std::vector selected =
      linear_parts(layer, selection, signal, {step_rank, state, state}, Bias::absent);
  for (size_t part = 0; selection_norm && part < selected.size(); ++part) {
    selected[part] = (*selection_norm)(layer, selection_norms.at(part), selected[part]);
  }
  const ValueId steps =
      linear(layer, step_projection, selected[selected_steps], inner, Bias::required);
  const Weight rates = layer.tensors.get_floats({tensors::decay_rates, layer.layer, ""},
                                                {inner, state}, rate_from_logarithm);
  const ValueId scanned = graph.scan(ops::SelectiveScan{
      .queries = selected[selected_queries],
      .keys = selected[selected_keys],
      .values = signal,
      .steps = graph.activate(steps, Activation::softplus),
      .rates = graph.constant(transposed(rates)),
  });
  const ValueId gated = skip_and_gate(layer, scanned, signal, {inner}, halves[1]);
  return linear(layer, tensors::scan_output, gated, graph.width(input), bias);
}

ValueId Mamba2Block::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const auto [inner, state, taps, bias, convolution_bias] = sizes;
  const int64_t key_width = groups * state;
  enum Part { gate, signal, key, query, step };
  std::vector parts = scaled_parts(*this, layer, input);
  const ConvolutionWeights weights = convolution_weights(
      layer, tensors::convolution, inner + 2 * key_width, taps, convolution_bias);
  std::ranges::copy(
      convolve(layer, {parts[signal], parts[key], parts[query]}, weights, Activation::silu),
      &parts[signal]);

  const ValueId step_bias = layer.row(layer.bias_of(tensors::step_bias), {heads});
  const ValueId steps = graph.activate(graph.add(parts[step], step_bias), Activation::softplus);
  const ValueId rates =
      layer.row({tensors::decay_rates, layer.layer, ""}, {heads, 1}, rate_from_logarithm);
  const ValueId scanned = graph.scan(ops::GatedScan{
      .queries = parts[query],
      .keys = parts[key],
      .values = parts[signal],
      .decays = graph.activate(graph.multiply(steps, rates), Activation::exp),
      .strengths = steps,
      .key_heads = groups,
  });
  ValueId gated = skip_and_gate(layer, scanned, parts[signal], {heads, 1}, parts[gate]);
  if (norm) {
    gated = norm->each_its_own(layer, tensors::scan_norm, gated, inner / groups);
  }
  const ValueId output = linear(layer, tensors::scan_output, gated, graph.width(input), bias);
  keep_folded(layer, tensors::scan_output, output_scale);
  return graph.scale(output, output_scale);
}

MambaBlock read_mamba(Settings& settings) {
  constexpr double usual_selection_epsilon = 1e-6;
  constexpr int64_t usual_narrowing = 16;
  const int64_t automatic = divide_rounding_up(settings.size(keys::width), usual_narrowing);
  const bool is_automatic = settings.holds<std::string>(step_rank_key);
  MambaBlock block{read_sizes(settings),
                   is_automatic ? automatic : settings.size(step_rank_key, automatic)};
  settings.keep(step_rank_key, block.step_rank);
  const bool norms_selection =
      settings.find<bool>(norms_selection_key).value_or(settings.is_type("falcon_mamba"));
  settings.keep(norms_selection_key, norms_selection);
  if (norms_selection) {
    const double epsilon = settings.number(selection_epsilon_key, usual_selection_epsilon);
    block.selection_norm = NormBlock{
        .kind = NormKind::rms, .epsilon = static_cast<float>(epsilon), .parts = NormParts::none};
  }
  return block;
}

Mamba2Block read_mamba2(Settings& settings, const NormBlock& norm,
                        std::optional<int64_t> usual_inner_width) {
  settings.require(step_limits_key, std::vector{0.0, std::numeric_limits<double>::infinity()});
  const Mamba2Block block{read_sizes(settings, usual_inner_width), settings.size(keys::scan_heads),
                          settings.size(keys::scan_key_heads), norm};
  if (block.sizes.inner_width % block.heads != 0) {
    settings.refuse(keys::scan_heads, "must divide the inner width");
  }
  if (block.heads % block.groups != 0) {
    settings.refuse(keys::scan_key_heads, "must divide the number of heads");
  }
  return block;
}

ValueId single_block_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                            const Branch& block) {
  for (const Scope& layer : model.layers()) {
    stream = model.graph.add(stream, block(layer, norm(layer, tensors::attention_norm, stream)));
  }
  return norm(model, tensors::output_norm, stream);
}

}  // namespace burro
