#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/checkpoint.hpp"
#include "models/description.hpp"

namespace burro {

// Which rows of which tensor a weight of the graph is.
struct WeightSource {
  std::string tensor;
  std::vector<int64_t> rows;
};

// A model of any format as a GGUF file would hold it, so that each tool knows one set of names.
// Its tensors are lazy views of the source's.
class GgufModel {
 public:
  // `context` is as for describe_model.
  explicit GgufModel(Checkpoint source, int64_t context = 0);

  // The same vocabulary and template with other tensors and settings. Fails if they make no model.
  GgufModel with(Checkpoint contents) const;

  // It has the vocabulary.
  const Checkpoint& source() const { return source_; }

  const Checkpoint& contents() const { return contents_; }
  const ModelDescription& description() const { return description_; }
  const FolderMatrices& folder_matrices() const { return folder_matrices_; }
  const Weight& tensor(const std::string& name) const { return contents_.tensors.at(name); }

  // Whether readers of GGUF need the tensor in F32.
  bool is_unrounded(const std::string& name) const { return unrounded_.contains(name); }

  // Of all tensors.
  int64_t bytes() const;

  // Nothing for a weight that is not just rows of one tensor.
  std::optional<WeightSource> trace(const Weight& weight) const;

  // The key of one of the architecture's settings.
  std::string key(std::string_view name) const;

  // With the vocabulary, the chat template and the sampling defaults.
  Metadata header() const;

  // Layer by layer.
  NamedWeights tensors_in_order() const;

  // `activity` labels the progress.
  void write(const std::filesystem::path& path, std::string_view activity) const;

 private:
  Checkpoint source_;
  int64_t context_;
  Checkpoint contents_;
  ModelDescription description_{};
  FolderMatrices folder_matrices_;
  std::set<std::string> unrounded_;
};

// The N of "blk.N.name".
std::optional<int64_t> layer_of(std::string_view tensor);

}  // namespace burro
