#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "blocks/scope.hpp"

namespace burro {

enum class Bias { absent, if_present, required };

// GGUF says whether there are biases by having them; a Hugging Face model has the flag `key`.
Bias read_bias(const Settings& settings, const Key& key, bool usually_present = false);

bool has_bias(const Scope& scope, const TensorName& name, Bias bias);

struct LinearWeights {
  Weight weight;
  std::optional<Weight> bias;

  // Output i of the result is output `order[i]` of these.
  LinearWeights with_outputs(const std::vector<int64_t>& order) const;
};

LinearWeights linear_weights(const Scope& scope, const TensorName& name, int64_t inputs,
                             int64_t outputs, Bias bias);

ValueId linear(const Scope& scope, ValueId input, const LinearWeights& weights);
ValueId linear(const Scope& scope, const TensorName& name, ValueId input, int64_t outputs,
               Bias bias);

// One product, cut into several with these numbers of outputs.
std::vector<ValueId> linear_parts(const Scope& scope, ValueId input, const LinearWeights& weights,
                                  std::initializer_list<int64_t> widths);
std::vector<ValueId> linear_parts(const Scope& scope, const TensorName& name, ValueId input,
                                  std::initializer_list<int64_t> widths, Bias bias);

}  // namespace burro
