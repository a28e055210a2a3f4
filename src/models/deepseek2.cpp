// DeepSeek V2, V3 and R1, Kimi K2, GLM-4.7-Flash and Youtu: latent attention, a few dense layers,
// and then experts that are chosen by groups.

#include <algorithm>
#include <string>

#include "blocks/decoder.hpp"
#include "blocks/latent_attention.hpp"
#include "models/architecture.hpp"

namespace burro::architectures {
namespace {

constexpr Key dense_count_key{"leading_dense_block_count", {"first_k_dense_replace"}};
constexpr Key feed_forward_types_key{"", {"mlp_layer_types"}};
constexpr Key expert_period_key{"", {"moe_layer_freq"}};
constexpr Key shared_count_key{"expert_shared_count", {"n_shared_experts"}};
constexpr Key scoring_key{"expert_gating_func", {}};
constexpr Key scoring_name_key{"", {"scoring_func"}};
constexpr Key method_key{"", {"topk_method"}};
constexpr Key groups_key{"expert_group_count", {"n_group"}};
constexpr Key chosen_groups_key{"expert_group_used_count", {"topk_group"}};
constexpr Key temperature_key{"attention.temperature_scale", {}};

// GGUF's numbers for them.
constexpr int64_t softmax_scoring = 1;
constexpr int64_t sigmoid_scoring = 2;

int64_t read_dense_count(Settings& settings) {
  settings.require<int64_t>(expert_period_key, 1);
  if (settings.size_or_zero(keys::experts) == 0) {
    return settings.layer_count();
  }
  const auto types = settings.find_by_layer<std::string>(feed_forward_types_key);
  if (!types) {
    return std::min(settings.size_or_zero(dense_count_key), settings.layer_count());
  }
  if (!std::ranges::is_partitioned(*types, [](const auto& type) { return type == "dense"; })) {
    settings.refuse(feed_forward_types_key, "must have its dense layers first");
  }
  return std::ranges::count(*types, "dense");
}

// V2 scores by softmax, and all later models by sigmoid with a preference for each expert.
Scoring read_scoring(Settings& settings, bool has_preferences) {
  const bool is_later = settings.is_gguf() ? has_preferences : !settings.is_type("deepseek_v2");
  settings.require<std::string>(scoring_name_key, is_later ? "sigmoid" : "softmax");
  const int64_t scoring =
      settings.size(scoring_key, is_later ? sigmoid_scoring : softmax_scoring, sigmoid_scoring);
  return scoring == sigmoid_scoring ? Scoring::sigmoid : Scoring::softmax;
}

void read_groups(Settings& settings, ExpertsBlock& experts) {
  if (settings.is_type("deepseek_v2") &&
      settings.find<std::string>(method_key) != "group_limited_greedy") {
    settings.require<std::string>(method_key, "greedy");
    return;
  }
  // Earlier GGUF files of V3 and R1 do not state their groups.
  constexpr int64_t v3_experts = 256;
  constexpr int64_t v3_groups = 8;
  const bool is_v3 = experts.has_preferences && experts.experts == v3_experts;
  experts.groups = settings.find<int64_t>(groups_key) == 0
                       ? 1
                       : settings.size(groups_key, is_v3 ? v3_groups : 1);
  if (experts.groups > 1) {
    experts.chosen_groups =
        settings.size(chosen_groups_key, is_v3 ? std::optional(v3_groups / 2) : std::nullopt);
  }
}

ExpertsBlock read_grouped_experts(const Scope& first_layer) {
  Settings& settings = first_layer.settings;
  const bool is_v2 = settings.is_type("deepseek_v2");
  if (is_v2) {
    settings.require(keys::renormalizes, false);
  }
  const bool renormalizes =
      settings.find<bool>(keys::renormalizes).value_or(!is_v2 && !settings.is_gguf());
  settings.keep(keys::renormalizes, renormalizes);
  ExpertsBlock experts = read_experts(settings, settings.size(keys::expert_width), renormalizes);
  experts.has_preferences = settings.is_gguf()
                                ? first_layer.tensors.has(first_layer.bias_of(tensors::preferences))
                                : !is_v2;
  experts.scoring = read_scoring(settings, experts.has_preferences);
  read_groups(settings, experts);
  if (const int64_t shared = settings.size_or_zero(shared_count_key); shared > 0) {
    experts.add_shared(shared * experts.inner_width);
  }
  return experts;
}

Branch read_feed_forward(const Scope& model) {
  Settings& settings = model.settings;
  const FeedForwardBlock dense = read_swiglu(settings);
  const int64_t dense_count = read_dense_count(settings);
  settings.keep(dense_count_key, dense_count);
  // Other readers of GGUF ask for these even without experts.
  settings.keep(shared_count_key, int64_t{0});
  settings.keep(keys::expert_width, dense.inner_width);
  if (dense_count == settings.layer_count()) {
    return dense;
  }
  std::vector<bool> dense_layers(dense_count, true);
  dense_layers.resize(settings.layer_count());
  return by_layer(dense_layers, dense,
                  read_grouped_experts(model.in_layer(static_cast<int>(dense_count))));
}

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  settings.require(temperature_key, 0.0);
  const LatentAttentionBlock attention = read_latent_attention(model);
  const NormBlock norm = read_rms_norm(settings);
  const Branch feed_forward = read_feed_forward(model);

  const ValueId stream = pre_norm_layers(model, embed_tokens(model), norm, attention, feed_forward);
  return output_head(model, stream, {.tied_by_default = settings.is_type("youtu")});
}

}  // namespace

Architecture deepseek2() {
  return {
      .name = "deepseek2",
      .model_types = {"deepseek_v2", "deepseek_v3", "glm4_moe_lite", "kimi_k2", "kimi_k25",
                      "youtu"},
      .usual_context_length = 4096,
      .tensor_spelling = {.respelled_parts = {{".shared_expert.", ".shared_experts."}},
                          .ignored = {"rotary_emb.inv_freq", "attn_kv_b.", "attn_k_b.",
                                      "attn_v_b."}},
      .build = build,
  };
}

}  // namespace burro::architectures
