#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "blocks/names.hpp"
#include "formats/checkpoint.hpp"

namespace burro {

// How one architecture's Hugging Face tensors differ from the usual ones.
struct TensorSpelling {
  // One of them is present in a language model's checkpoint, and none in a base model's.
  std::vector<std::string_view> base_prefixes{"model."};
  // Where transformers has the text model of a multimodal one, once it is loaded.
  std::string_view multimodal_prefix = "model.language_model.";
  // Hugging Face names, by GGUF name, that are looked for before the usual one.
  std::vector<TensorName> renamed;
  // The same for a part of many names: the usual spelling, and then another.
  std::vector<std::pair<std::string_view, std::string_view>> respelled_parts;
  // Weights that are stored as [inputs, outputs].
  std::vector<TensorName> transposed;
  // Parts of the names of tensors that may take no part in the result, in either format.
  std::vector<std::string_view> ignored{"rotary_emb.inv_freq"};
  // GGUF's matrices include factors that a folder has apart, and no longer says which.
  bool has_folded_factors = false;
  // Parts of the spellings that transformers gives modules as it loads them, whatever a folder has.
  std::vector<std::string_view> loaded_parts{".shared_experts."};
};

struct TensorId {
  TensorName name;
  int layer = 0;
  std::string_view part = "weight";  // empty for a name that GGUF puts nothing after
  int expert = 0;
};

using NamedWeights = std::vector<std::pair<std::string, Weight>>;

// How rows of a GGUF matrix were made from a folder's matrix, which is what PEFT's adapters name.
struct FolderMatrix {
  std::vector<std::string> modules;  // its spellings without the prefix, the likeliest first
  std::optional<std::string> loaded_module;  // the one of them, if no folder can tell
  std::string prefix;
  std::string multimodal_prefix;
  int64_t row_count;
  std::vector<int64_t> rows;     // the folder's row for each of GGUF's
  std::vector<int64_t> columns;  // the same; either is empty if nothing has moved
  bool is_transposed;
};

// By GGUF name, and then by the first of the rows that each makes.
using FolderMatrices = std::map<std::string, std::map<int64_t, FolderMatrix>>;

// A checkpoint's tensors by meaning, whatever its format. Asking for one states its shape, and it
// is kept under its GGUF name, so building a model also checks the file and yields its GGUF
// tensors.
class Tensors {
 public:
  Tensors(const Checkpoint& checkpoint, TensorSpelling spelling);

  bool has(const TensorId& id) const;

  // The length of the first dimension.
  int64_t length(const TensorId& id) const;
  const Weight& stored(const TensorId& id) const;

  Weight get(const TensorId& id, const Shape& shape);

  // The same for a tensor that GGUF holds in another form, which the caller then keeps.
  Weight take(const TensorId& id, const Shape& shape);

  // Both for a small tensor that is no matrix of a product, as floats. `shape` is GGUF's; a
  // checkpoint's may differ in dimensions of 1, or either may be flat. `to_gguf` maps a folder's
  // values to those that GGUF holds.
  using Mapping = float (*)(float);
  Weight get_floats(const TensorId& id, const Shape& shape, Mapping to_gguf = nullptr);
  Weight take_floats(const TensorId& id, const Shape& shape, Mapping to_gguf = nullptr);
  void keep_floats(TensorId id, const Weight& weight);

  // Lets a tensor go unused, or all those of a layer.
  void ignore(const TensorId& id);
  void ignore_layer(int64_t layer);

  // Sets what GGUF holds for `id`, where that is not what `get` returned.
  void keep(const TensorId& id, const Weight& weight);
  const NamedWeights& kept() const { return kept_; }

  const Weight& kept_weight(const TensorId& id) const;

  // Says that GGUF's matrix `id`, from `first_row` on, is these of the `row_count` rows of a
  // folder's matrix `source`. Unless told, a matrix is taken to be the same in both.
  void note_rows(const TensorId& id, const TensorName& source, int64_t row_count,
                 std::vector<int64_t> rows, int64_t first_row = 0);
  void note_columns(const TensorId& id, std::vector<int64_t> columns);

  // For a GGUF file only.
  FolderMatrices folder_matrices() const;

  // The names of the kept tensors that GGUF must hold in F32.
  const std::set<std::string>& unrounded() const { return unrounded_; }

  // A tensor that nothing asked for means that the model is not the one we built.
  void require_all_used() const;

 private:
  struct Provenance {
    TensorId source;
    int64_t row_count;
    std::vector<int64_t> rows;
    std::vector<int64_t> columns;
  };

  FolderMatrix folder_matrix(const Provenance& known) const;
  std::string stored_name(const TensorId& id) const;
  std::vector<std::string> hugging_face_names(const TensorId& id) const;
  bool is_ignored(const std::string& name) const;
  bool is_transposed(const TensorId& id) const;

  const Checkpoint& checkpoint_;
  TensorSpelling spelling_;
  std::string base_prefix_;
  std::string outer_prefix_;
  std::set<std::string> used_;
  std::set<std::string> ignored_prefixes_;
  std::set<std::string> unrounded_;
  NamedWeights kept_;
  std::map<std::string, size_t> kept_index_;
  std::map<std::string, std::map<int64_t, Provenance>> provenances_;
};

}  // namespace burro
