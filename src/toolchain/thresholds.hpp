#pragma once

#include <map>

#include "graph/passes/sparsity.hpp"
#include "text/tokenizer/tokenizer.hpp"
#include "toolchain/texts.hpp"
#include "toolchain/workshop.hpp"

namespace burro {

// The first tokens of the file, or else of a short text with prose, talk and code.
Windows threshold_windows(const Tokenizer& tokenizer, const ModelDescription& model,
                          const std::optional<std::filesystem::path>& file);

// For each of the inputs, the magnitude under which its share of elements lies while the model
// reads the windows. Any thresholds that the graph has are disregarded.
std::map<ValueId, double> calibrate_thresholds(const Workshop& workshop,
                                               const ModelDescription& model,
                                               const SparseInputs& inputs, const Windows& windows);

}  // namespace burro
