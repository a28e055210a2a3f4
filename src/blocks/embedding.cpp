#include "blocks/embedding.hpp"

namespace burro {
namespace {

constexpr int64_t max_vocabulary = int64_t{1} << 24;

ValueId token_matrix(const Scope& model, const TensorName& name) {
  const int64_t rows = model.tensors.length(model.weight_of(tensors::token_embedding));
  const int64_t vocabulary = model.settings.size(keys::vocabulary, rows, max_vocabulary);
  return model.constant(model.weight_of(name), {vocabulary, model.settings.size(keys::width)});
}

}  // namespace

ValueId embed_tokens(const Scope& model) {
  const ValueId table = token_matrix(model, tensors::token_embedding);
  return model.graph.gather(table, model.graph.tokens());
}

ValueId embed_positions(const Scope& model) {
  const Shape shape{model.settings.kept_size(keys::context_length),
                    model.settings.size(keys::width)};
  const ValueId table = model.constant(model.weight_of(tensors::position_embedding), shape);
  return model.graph.gather(table, model.graph.positions());
}

ValueId output_head(const Scope& model, ValueId input, bool tied_by_default) {
  const bool may_tie = model.settings.is_gguf() ||
                       model.settings.find<bool>(keys::tied_head).value_or(tied_by_default);
  const bool is_tied = may_tie && !model.tensors.has(model.weight_of(tensors::output));
  return model.graph.matmul(
      input, token_matrix(model, is_tied ? tensors::token_embedding : tensors::output));
}

}  // namespace burro
