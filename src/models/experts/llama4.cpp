// Llama 4: most layers attend within chunks, and the rest have no rotation. An expert's share
// scales its input.

#include <vector>

#include "blocks/decoder.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

constexpr Key chunk_key{"attention.chunk_size", {"attention_chunk_size"}};
constexpr Key head_norm_key{"attention.normalizes_heads", {"use_qk_norm"}};
constexpr Key has_temperature_key{"attention.has_temperature", {"attn_temperature_tuning"}};
constexpr Key temperature_slope_key{"attention.temperature_scale", {"attn_scale"}};
constexpr Key temperature_period_key{"attention.temperature_length", {"floor_scale"}};

// GGUF files from elsewhere state none of the settings above, and mean these.
constexpr int64_t usual_chunk = 8192;
constexpr double usual_temperature_slope = 0.1;
constexpr int64_t experts_without_head_norm = 128;

ValueId read_late_temperature(const Scope& model) {
  Settings& settings = model.settings;
  // Early folders have a number here.
  const bool is_number = settings.holds<int64_t>(has_temperature_key);
  if (is_number ? settings.size_or_zero(has_temperature_key) == 0
                : !settings.flag(has_temperature_key, true)) {
    return no_value;
  }
  return model.graph.temperature({
      .positions = model.graph.positions(),
      .slope = static_cast<float>(settings.number(temperature_slope_key, usual_temperature_slope)),
      .period = settings.size(temperature_period_key, usual_chunk),
      .offset = 1,
  });
}

Branch read_mixer(const Scope& model, const NormBlock& norm, int64_t experts) {
  Settings& settings = model.settings;
  AttentionBlock rotated = read_attention(
      model,
      {.gguf_pairing = Pairing::adjacent, .folder_pairing = Pairing::adjacent, .base = 500000},
      {.size = 128});
  AttentionBlock still = rotated.without_rotation();
  still.temperature = read_late_temperature(model);
  if (settings.flag(head_norm_key, !settings.is_gguf() || experts != experts_without_head_norm)) {
    rotated.head_norm =
        NormBlock{.kind = norm.kind, .epsilon = norm.epsilon, .parts = NormParts::none};
    rotated.rotates_before_norm = true;
  }
  const std::vector<bool> rotated_layers = read_rotated_layers(settings);
  const auto chunked_layers =
      find_layers_of_type(settings, {"chunked_attention"}, {"full_attention"});
  if (settings.find<int64_t>(keys::window) == 0 ||
      chunked_layers == std::vector<bool>(rotated_layers.size())) {
    settings.keep(keys::window, int64_t{0});
  } else if (chunked_layers.value_or(rotated_layers) == rotated_layers) {
    rotated.reach = Reach::chunk;
    rotated.window = settings.size(chunk_key, usual_chunk);
  } else {
    settings.refuse(keys::layer_types, "must have chunks in just the layers that rotate");
  }
  return by_layer(rotated_layers, rotated, still);
}

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  const NormBlock norm = read_rms_norm(settings, 1e-5);
  const FeedForwardBlock dense = read_swiglu(settings);
  ExpertsBlock experts =
      read_experts(settings, settings.size(keys::expert_width), /*renormalizes=*/false);
  experts.scoring = Scoring::sigmoid;
  experts.shares_scale_inputs = true;
  experts.add_shared(experts.inner_width);
  settings.size(keys::expert_period, 1);  // for other readers of GGUF
  const Branch feed_forward = by_layer(find_expert_layers(model), experts, dense);
  const Branch attention = read_mixer(model, norm, experts.experts);

  const ValueId embedded = embed_tokens(model);
  return output_head(model, pre_norm_layers(model, embedded, norm, attention, feed_forward));
}

}  // namespace

Architecture llama4() {
  return {
      .name = "llama4",
      .model_types = {"llama4", "llama4_text"},
      .examples = "Llama 4 Scout and Maverick",
      .usual_context_length = 131072,
      .respelled_keys = {{keys::feed_forward_width.gguf, {"intermediate_size_mlp"}},
                         {keys::expert_width.gguf, {"intermediate_size"}}},
      .tensor_spelling = {.multimodal_prefix = "language_model.model.",
                          .respelled_parts = {{".mlp.gate.", ".feed_forward.router."},
                                              {".mlp.", ".feed_forward."}}},
      .build = build,
  };
}

}  // namespace burro::architectures
