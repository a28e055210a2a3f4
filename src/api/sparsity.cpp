#include "api/sparsity.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text_file.hpp"
#include "toolchain/thresholds.hpp"

namespace burro {

Sparsity::Sparsity(const SparsityOptions& options, Graph& graph) : options_(options) {
  if (options.calibration && options.activations == 0) {
    fail("--calibrate is for --sparsity");
  }
  if (options.experts > 0 && !drop_weak_experts(graph, static_cast<float>(options.experts))) {
    log::warn("--drop-experts does nothing here: the model does not mix experts");
  }
  if (options.activations > 0) {
    inputs_ = choose_sparse_inputs(graph, options.activations);
    set_thresholds(graph, inputs_);
    if (inputs_.empty()) {
      log::warn("--sparsity does nothing here: only float and Q8_0 weights gain from it");
    }
  }
  if (options.is_on()) {
    const std::string text = options.calibration ? read_text(*options.calibration) : "";
    identity_ = fmt::format(" sparse {} {} {}", options.activations, options.experts,
                            Hash().then(text).hex());
  }
}

void Sparsity::calibrate(const Workshop& workshop, const Tokenizer& tokenizer,
                         ModelDescription& model) {
  const Windows windows = threshold_windows(tokenizer, model, options_.calibration);
  set_thresholds(model.graph, calibrate_thresholds(workshop, model, inputs_, windows));
  inputs_.clear();
}

}  // namespace burro
