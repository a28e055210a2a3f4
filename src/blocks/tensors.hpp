#pragma once

#include <cstdint>
#include <map>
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
  // Present in a language model's checkpoint, and absent in a base model's.
  std::string_view base_prefix = "model.";

  // Hugging Face names, by GGUF name, for tensors that a checkpoint lacks under the usual one.
  std::vector<TensorName> renamed;

  // Weights that are stored as [inputs, outputs].
  std::vector<TensorName> transposed;

  // Endings of the names of buffers that take no part in the result.
  std::vector<std::string_view> ignored{"rotary_emb.inv_freq"};
};

struct TensorId {
  TensorName name;
  int layer = 0;
  std::string_view part = "weight";  // empty for a bare parameter
  int expert = 0;
};

using NamedWeights = std::vector<std::pair<std::string, Weight>>;

// A checkpoint's tensors by meaning, whatever its format. Asking for one states its shape, and it
// is kept under its GGUF name, so building a model also checks the file and yields its GGUF
// tensors.
class Tensors {
 public:
  Tensors(const Checkpoint& checkpoint, TensorSpelling spelling);

  bool has(const TensorId& id) const;

  // The length of the first dimension.
  int64_t length(const TensorId& id) const;

  Weight get(const TensorId& id, const Shape& shape);

  // The same for a tensor that GGUF holds in another form, which the caller then keeps.
  Weight take(const TensorId& id, const Shape& shape);

  // Sets what GGUF holds for `id`, where that is not what `get` returned.
  void keep(const TensorId& id, const Weight& weight);
  const NamedWeights& kept() const { return kept_; }

  // A tensor that nothing asked for means that the model is not the one we built.
  void require_all_used() const;

 private:
  std::string stored_name(const TensorId& id) const;
  const Weight& stored(const TensorId& id) const;
  bool is_transposed(const TensorId& id) const;

  const Checkpoint& checkpoint_;
  TensorSpelling spelling_;
  std::set<std::string> used_;
  NamedWeights kept_;
  std::map<std::string, size_t> kept_index_;
};

}  // namespace burro
