#include "models/reranker.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "blocks/linear.hpp"
#include "formats/json.hpp"
#include "models/sentence_modules.hpp"
#include "tensor/stack.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// Other families scale or cap their heads.
constexpr std::string_view family = "qwen3";

struct Answers {
  int64_t yes;
  std::optional<int64_t> no;
};

// The folder of sentence-transformers' module that picks the two tokens.
std::optional<fs::path> find_scoring_module(const Checkpoint& checkpoint) {
  const std::vector<SentenceModule> modules = read_sentence_modules(checkpoint.path);
  if (modules.size() == 2 && modules.back().type.ends_with(".LogitScore")) {
    return modules.back().folder;
  }
  return std::nullopt;
}

// Nothing else tells the first published folders from those of chat models. In the hub's cache,
// the name lies above "snapshots/COMMIT".
bool has_rerankers_name(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(path, ignored);
  const fs::path parent = folder.parent_path();
  const fs::path named = parent.filename() == "snapshots" ? parent.parent_path() : folder;
  return in_lower_case(named.filename()).find("qwen3-reranker") != std::string::npos;
}

Answers read_answers(const Checkpoint& checkpoint) {
  if (has_sentence_modules(checkpoint)) {
    const Metadata module =
        read_json_metadata(find_scoring_module(checkpoint).value() / "config.json");
    return {module.get<int64_t>("true_token_id"), module.find<int64_t>("false_token_id")};
  }
  const Metadata tokenizer = read_json_metadata(checkpoint.path / "tokenizer.json");
  return {tokenizer.get<int64_t>("model.vocab.yes"), tokenizer.get<int64_t>("model.vocab.no")};
}

// A model that has no token for "no" gets a row of zeros.
std::vector<float> rows_of_head(const Checkpoint& checkpoint, const Scope& model) {
  const TensorId own = model.weight_of(tensors::output);
  Weight head = model.tensors.kept_weight(model.weight_of(tensors::token_embedding));
  if (model.tensors.has(own) || !model.settings.find<bool>(keys::tied_head).value_or(false)) {
    head = model.tensors.take(own, head.shape());
  }
  const auto row_of = [&](int64_t token) {
    if (token < 0 || token >= head.rows()) {
      fail("{} scores by token {}, but has {} tokens", checkpoint.path.string(), token,
           head.rows());
    }
    return row_range(head, token, 1).to_floats();
  };
  const auto [yes, no] = read_answers(checkpoint);
  std::vector<float> rows = row_of(yes);
  const std::vector<float> second = no ? row_of(*no) : std::vector<float>(rows.size());
  rows.insert(rows.end(), second.begin(), second.end());
  return rows;
}

}  // namespace

bool is_yes_or_no_reranker(const Checkpoint& checkpoint) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    return checkpoint.settings.find<std::string>("general.architecture") == family &&
           checkpoint.tensors.contains("cls.output.weight");
  }
  return checkpoint.settings.find<std::string>("model_type") == family &&
         (has_sentence_modules(checkpoint) ? find_scoring_module(checkpoint).has_value()
                                           : has_rerankers_name(checkpoint.path));
}

ValueId score_yes_or_no(const Checkpoint& checkpoint, const Scope& model, ValueId hidden) {
  const int64_t width = model.graph.width(hidden);
  const TensorId id = model.weight_of(yes_or_no_rows);
  std::vector<float> rows = model.settings.is_gguf()
                                ? model.tensors.take(id, {2, width}).to_floats()
                                : rows_of_head(checkpoint, model);
  model.tensors.keep_floats(id, Weight::from_floats("yes and no", {2, width}, rows));
  std::transform(rows.begin(), rows.begin() + width, rows.begin() + width, rows.begin(),
                 std::minus());
  rows.resize(width);
  return linear(model, hidden, {Weight::from_floats("yes less no", {1, width}, rows)});
}

}  // namespace burro
