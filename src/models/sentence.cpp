#include "models/sentence.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "blocks/linear.hpp"
#include "blocks/norm.hpp"
#include "formats/json.hpp"
#include "models/architectures.hpp"
#include "models/reranker.hpp"
#include "models/sentence_modules.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// Only the first is known to other readers of GGUF.
constexpr Key pooling_key{"pooling_type", {}};
constexpr Key normalizes_key{"sentence.normalize", {}};

// GGUF has dense layers only for EmbeddingGemma: two plain products, right after the pooling.
constexpr std::string_view architecture_with_dense_layers = "gemma-embedding";

struct DenseLayer {
  TensorName name;
  Key inputs_key;
  Key outputs_key;
};

constexpr std::array<DenseLayer, 2> gguf_dense_layers{{
    {{"dense_2", ""}, {"dense_2_feat_in", {}}, {"dense_2_feat_out", {}}},
    {{"dense_3", ""}, {"dense_3_feat_in", {}}, {"dense_3_feat_out", {}}},
}};

struct PoolingMode {
  std::string_view name;
  std::string_view flag;
  int64_t gguf_number;             // 0 if GGUF has none
  std::optional<Pooling> pooling;  // the last token needs no op
};

constexpr std::array<PoolingMode, 4> pooling_modes{{
    {"mean", "pooling_mode_mean_tokens", 1, Pooling::mean},
    {"cls", "pooling_mode_cls_token", 2, Pooling::first},
    {"lasttoken", "pooling_mode_lasttoken", 3, std::nullopt},
    {"max", "pooling_mode_max_tokens", 0, Pooling::maximum},
}};
constexpr int64_t ranking_number = 4;  // the highest, and no way to embed
constexpr const PoolingMode& mean_mode = pooling_modes[0];
constexpr const PoolingMode& last_mode = pooling_modes[2];

// Newer folders name the mode, and older ones have a flag for each.
const PoolingMode& read_pooling_mode(const Metadata& settings) {
  auto chosen =
      settings.find<std::vector<std::string>>("pooling_mode").value_or(std::vector<std::string>());
  for (const auto& [key, value] : settings.entries()) {
    if (key.starts_with("pooling_mode_") && settings.get<bool>(key)) {
      chosen.push_back(key);
    }
  }
  for (const PoolingMode& mode : pooling_modes) {
    if (chosen.size() == 1 && (chosen.front() == mode.name || chosen.front() == mode.flag)) {
      return mode;
    }
  }
  fail("{}: this pooling is not supported; one of mean, cls, lasttoken and max is",
       settings.origin());
}

class HeadBuilder {
 public:
  HeadBuilder(const Scope& model, ValueId hidden, SentenceInputs inputs)
      : model_(model), head_{hidden, std::move(inputs)} {}

  const SentenceHead& head() const { return head_; }

  void pool(const PoolingMode& mode) {
    head_.pools = mode.pooling.has_value();
    if (mode.pooling) {
      head_.embedding = model_.graph.pool(head_.embedding, *mode.pooling);
    }
    head_.fits_gguf = head_.fits_gguf && mode.gguf_number != 0;
    model_.settings.keep(pooling_key, mode.gguf_number);
    model_.settings.keep(normalizes_key, false);
    last_plain_product_ = head_.embedding;
  }

  void normalize() {
    head_.embedding = NormBlock{NormKind::length, 1e-24F}.plain(model_, head_.embedding);
    model_.settings.keep(normalizes_key, true);
  }

  // After all modules, and without normalising again.
  void truncate(std::optional<int64_t> width) {
    if (width && *width > 0 && *width < model_.graph.width(head_.embedding)) {
      head_.embedding = model_.graph.slice(head_.embedding, 0, *width);
      head_.fits_gguf = false;
    }
  }

  // Returns whether the file has any.
  bool add_gguf_dense_layers() {
    const ValueId pooled = head_.embedding;
    for (const DenseLayer& layer : gguf_dense_layers) {
      if (const TensorId id = model_.weight_of(layer.name); model_.tensors.has(id)) {
        head_.embedding =
            linear(model_, layer.name, head_.embedding, model_.tensors.length(id), Bias::absent);
      }
    }
    return head_.embedding != pooled;
  }

  void keep_dense_layers(bool architecture_has_them, int64_t width) {
    if (dense_weights_.empty()) {
      return;
    }
    if (!architecture_has_them || dense_weights_.size() != gguf_dense_layers.size() ||
        dense_weights_.back().rows() != width) {
      head_.fits_gguf = false;
      return;
    }
    for (size_t index = 0; index < dense_weights_.size(); ++index) {
      const auto& [name, inputs_key, outputs_key] = gguf_dense_layers[index];
      model_.tensors.keep(model_.weight_of(name), dense_weights_[index]);
      model_.settings.keep(inputs_key, dense_weights_[index].columns());
      model_.settings.keep(outputs_key, dense_weights_[index].rows());
    }
  }

  void add_module(const std::string& type, const fs::path& folder) {
    if (type.ends_with(".Pooling")) {
      add_pooling(read_json_metadata(folder / "config.json"));
    } else if (type.ends_with(".Dense")) {
      add_dense(open_checkpoint(folder));
    } else if (type.ends_with(".Normalize")) {
      normalize();
    } else if (!type.ends_with(".Transformer")) {
      fail("{}: the module {} is not supported; Transformer, Pooling, Dense and Normalize are",
           folder.string(), type);
    }
  }

 private:
  void add_pooling(const Metadata& settings) {
    head_.inputs.pools_prompt = settings.find<bool>("include_prompt").value_or(true);
    head_.fits_gguf = head_.fits_gguf && head_.inputs.pools_prompt;
    pool(read_pooling_mode(settings));
  }

  void add_dense(const Checkpoint& checkpoint) {
    Settings settings(checkpoint, "", {});
    Tensors tensors(checkpoint, {});
    const Scope scope{settings, tensors, model_.graph};
    constexpr Key activation_key{"", {"activation_function"}};
    settings.require({"", {"use_residual"}}, false);
    const LinearWeights weights =
        linear_weights(scope, {"", "linear"}, model_.graph.width(head_.embedding),
                       settings.size({"", {"out_features"}}),
                       read_bias(settings, {"", {"bias"}}, /*usually_present=*/true));
    const bool is_plain = head_.embedding == last_plain_product_ && !weights.bias;
    head_.embedding = last_plain_product_ = linear(scope, head_.embedding, weights);
    dense_weights_.push_back(weights.weight);
    const std::string activation = settings.find<std::string>(activation_key).value_or(".Tanh");
    if (activation.ends_with(".Tanh")) {
      head_.embedding = model_.graph.activate(head_.embedding, Activation::tanh);
    } else if (!activation.ends_with(".Identity")) {
      settings.refuse(activation_key, "is not supported; Tanh and Identity are");
    }
    tensors.require_all_used();
    head_.fits_gguf = head_.fits_gguf && is_plain && head_.embedding == last_plain_product_;
  }

  const Scope& model_;
  SentenceHead head_;
  ValueId last_plain_product_ = no_value;  // or the pooling
  std::vector<Weight> dense_weights_;
};

}  // namespace

SentenceHead build_sentence_head(const Checkpoint& checkpoint, const Scope& model, ValueId hidden,
                                 bool is_encoder) {
  Settings& settings = model.settings;
  const Metadata library = read_sentence_settings(checkpoint);
  HeadBuilder builder(model, hidden, read_sentence_inputs(checkpoint, settings, library));
  if (is_yes_or_no_reranker(checkpoint)) {
    settings.keep(pooling_key, ranking_number);
    return builder.head();
  }
  const bool has_dense_layers = checkpoint.network.empty() && find_architecture(checkpoint).name ==
                                                                  architecture_with_dense_layers;
  if (has_sentence_modules(checkpoint)) {
    for (const auto& [type, folder] : read_sentence_modules(checkpoint.path)) {
      builder.add_module(type, folder);
    }
    builder.truncate(library.find<int64_t>("truncate_dim"));
    builder.keep_dense_layers(has_dense_layers, model.graph.width(hidden));
    return builder.head();
  }
  const int64_t number = settings.size_or_zero(pooling_key, ranking_number) % ranking_number;
  const PoolingMode& usual = is_encoder ? mean_mode : last_mode;
  if (model.is_headless && number == 0) {
    log::info("{} does not say how to embed a text, so its pooling is \"{}\"",
              checkpoint.path.string(), usual.name);
  }
  builder.pool(number == 0 ? usual
                           : *std::ranges::find(pooling_modes, number, &PoolingMode::gguf_number));
  if (has_dense_layers && !builder.add_gguf_dense_layers() && model.is_headless) {
    log::warn(
        "{} has no dense layers after its pooling. If they were left out, the embeddings are not "
        "the original model's; `burro convert` keeps them",
        checkpoint.path.string());
  }
  if (settings.find<bool>(normalizes_key).value_or(settings.is_gguf())) {
    builder.normalize();
  }
  return builder.head();
}

}  // namespace burro
