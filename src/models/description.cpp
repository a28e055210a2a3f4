#include "models/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "models/architectures.hpp"
#include "models/reranker.hpp"

namespace burro {
namespace {

// Its positions are relative, so the length that it was trained on is no limit.
constexpr int64_t least_encoder_decoder_context = 4096;

constexpr Key decoder_start_key{"decoder_start_token_id", {"decoder_start_token_id"}};
constexpr Key labels_key{"classifier.output_labels", {}};
constexpr Key problem_key{"classifier.problem_type", {"problem_type"}};

Token read_decoder_start(Settings& settings) {
  const int64_t token = settings.size_or_zero(decoder_start_key, INT32_MAX);
  settings.keep(decoder_start_key, token);
  return static_cast<Token>(token);
}

void read_labels(const Checkpoint& checkpoint, Settings& settings, int64_t count,
                 ModelDescription& description) {
  std::vector<std::string>& labels = description.labels;
  labels = settings.find<std::vector<std::string>>(labels_key).value_or(labels);
  labels.resize(std::min<size_t>(labels.size(), count));
  for (int64_t index = std::ssize(labels); index < count; ++index) {
    const auto label = checkpoint.settings.find<std::string>(fmt::format("id2label.{}", index));
    labels.push_back(label.value_or(fmt::format("LABEL_{}", index)));
  }
  settings.keep(labels_key, labels);
  const auto problem = settings.find<std::string>(problem_key);
  const bool is_exclusive = count > 1 && problem != "multi_label_classification";
  description.class_scores = is_exclusive ? ClassScores::exclusive : ClassScores::independent;
  if (problem == "regression") {
    description.class_scores = ClassScores::raw;
  }
  if (problem) {
    settings.keep(problem_key, *problem);
  }
}

// It can also run as the language model that it is.
ValueId build_reranker(const Checkpoint& checkpoint, const Architecture& architecture, Scope model,
                       ModelOutput output, ModelDescription& description) {
  if (output == ModelOutput::embedding) {
    fail("{} is a reranker, and gives no embeddings; try `burro rerank`", checkpoint.path.string());
  }
  if (output == ModelOutput::tokens) {
    model.tensors.ignore(model.weight_of(yes_or_no_rows));
    return architecture.build(model);
  }
  model.is_headless = true;
  const ValueId hidden = architecture.build(model);
  description.inputs = build_sentence_head(checkpoint, model, hidden, /*is_encoder=*/false).inputs;
  description.labels = {"yes"};
  description.class_scores = ClassScores::independent;
  model.settings.keep(labels_key, std::vector<std::string>{"yes", "no"});
  return score_yes_or_no(checkpoint, model, hidden);
}

// Builds every head that the model has, so that all are checked and kept, and returns one.
ValueId build_outputs(const Checkpoint& checkpoint, const Architecture& architecture,
                      const Scope& model, ModelOutput output, ModelDescription& description) {
  if (is_yes_or_no_reranker(checkpoint)) {
    return build_reranker(checkpoint, architecture, model, output, description);
  }
  const bool is_encoder = architecture.kind == ModelKind::encoder;
  const ValueId last = architecture.build(model);
  const ValueId classes =
      architecture.classify != nullptr ? architecture.classify(model, last) : no_value;
  if (classes != no_value) {
    read_labels(checkpoint, model.settings, model.graph.width(classes), description);
  } else if (output == ModelOutput::classes) {
    fail("{} has no head for classifying or reranking", checkpoint.path.string());
  }
  if (output == ModelOutput::classes && !model.tensors.has(model.weight_of(tensors::pooler))) {
    log::warn(
        "{} has no pooler before its classifier. If its converter dropped one, the scores are "
        "not the original model's; `burro convert` keeps it",
        checkpoint.path.string());
  }
  if (!is_encoder && !model.is_headless) {
    return last;
  }
  const SentenceHead head = build_sentence_head(checkpoint, model, last, is_encoder);
  description.inputs = head.inputs;
  description.fits_gguf = head.fits_gguf;
  description.reads_whole_inputs = is_encoder || head.pools;
  if (output == ModelOutput::tokens) {
    return last;
  }
  return output == ModelOutput::classes ? classes : head.embedding;
}

}  // namespace

ModelDescription describe_model(const Checkpoint& checkpoint, ModelOutput output, int64_t context,
                                FolderMatrices* folder_matrices) {
  if (!checkpoint.network.empty()) {
    fail("{} is an ONNX file, but this needs GGUF or safetensors", checkpoint.network.string());
  }
  const Architecture architecture = find_architecture(checkpoint);
  Settings settings(checkpoint, architecture.name, architecture.respelled_keys);
  settings.plan_for_context(context);
  Tensors tensors(checkpoint, architecture.tensor_spelling);
  GraphBuilder builder;
  const Scope model{settings, tensors, builder, output == ModelOutput::embedding};
  ModelDescription description{
      .architecture = std::string(architecture.name), .kind = architecture.kind, .fits_gguf = true};
  if (architecture.kind == ModelKind::decoder) {
    settings.require(keys::causal, true);
  } else if (architecture.kind == ModelKind::encoder_decoder) {
    if (output != ModelOutput::tokens) {
      fail("{} is an encoder-decoder, which only generates text", checkpoint.path.string());
    }
    description.decoder_start = read_decoder_start(settings);
  }
  settings.size(keys::context_length, architecture.usual_context_length, max_context_length);
  description.graph =
      builder.finish(build_outputs(checkpoint, architecture, model, output, description));
  tensors.require_all_used();
  description.context_length =
      std::max(settings.kept_size(keys::context_length),
               description.decoder_start ? least_encoder_decoder_context : 0);
  description.vocabulary_size =
      tensors.kept_weight(model.weight_of(tensors::token_embedding)).rows();
  description.is_for_short_context = settings.was_built_for_short_context();
  description.gguf_settings = settings.kept();
  description.gguf_tensors = tensors.kept();
  description.unrounded_tensors = tensors.unrounded();
  if (folder_matrices != nullptr) {
    *folder_matrices = tensors.folder_matrices();
  }
  return description;
}

ModelDescription describe_network_head(const Checkpoint& checkpoint, ModelOutput output,
                                       ModelKind kind, const Weight& states) {
  constexpr int64_t usual_context = 512;
  Settings settings(checkpoint, "onnx", {});
  Tensors tensors(checkpoint, {});
  GraphBuilder builder;
  const Scope model{settings, tensors, builder, output == ModelOutput::embedding};
  const bool is_encoder = kind == ModelKind::encoder;
  const Key length_key{"", {"max_position_embeddings", "n_positions"}};
  ModelDescription description{
      .architecture = "onnx",
      .kind = kind,
      .context_length = std::min(settings.find<int64_t>(length_key).value_or(usual_context),
                                 is_encoder ? states.rows() : max_context_length),
      .vocabulary_size = is_encoder
                             ? settings.find<int64_t>({"", {"vocab_size"}}).value_or(INT32_MAX)
                             : states.columns(),
      .reads_whole_inputs = is_encoder};
  ValueId last = builder.gather(builder.constant(states), builder.tokens());
  if (output == ModelOutput::classes) {
    read_labels(checkpoint, settings, states.columns(), description);
  }
  if (is_encoder) {
    const SentenceHead head = build_sentence_head(checkpoint, model, last, is_encoder);
    description.inputs = head.inputs;
    last = output == ModelOutput::embedding ? head.embedding : last;
  }
  description.graph = builder.finish(last);
  return description;
}

}  // namespace burro
