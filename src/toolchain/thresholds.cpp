#include "toolchain/thresholds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "graph/training/observe.hpp"

namespace burro {
namespace {

// A threshold is one number, which even a few hundred tokens fix well.
constexpr int64_t most_tokens = 2048;
constexpr size_t most_text_bytes = 16 * most_tokens;

constexpr std::string_view mixed_text = R"(The ferry left before dawn, and by the time the harbour
lights had sunk behind us most passengers were asleep. I stayed on deck, thinking of the letter in my
pocket and of what my sister would say when she had read it.

Question: Why does bread rise?
Answer: Yeast feeds on the sugars in flour and gives off carbon dioxide, which the gluten traps in
small bubbles. At 25 degrees this takes about 90 minutes; in a cold room, allow 3 to 4 hours.

def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2

Der Zug nach Hamburg hat heute zehn Minuten Verspätung. ¿Puede decirme dónde está la estación?
Sales rose by 12% in 2019, although the company warned that higher costs would reduce its margin.)";

// Counts magnitudes by the highest bits of their floats, so in steps of at most 3%.
class Magnitudes {
 public:
  void add(std::span<const float> row) {
    for (const float value : row) {
      ++counts_[std::bit_cast<uint32_t>(std::abs(value)) >> dropped_bits];
    }
  }

  // Never zero, so that the product stays one with a threshold.
  double quantile(double share) const {
    double left = share * std::reduce(counts_.begin(), counts_.end(), 0.0);
    uint32_t bin = 0;
    for (; bin + 1 < counts_.size() && counts_[bin] < left; ++bin) {
      left -= counts_[bin];
    }
    const auto bound = std::bit_cast<float>(bin << dropped_bits);
    return bound > 0 && std::isfinite(bound) ? bound : std::numeric_limits<float>::min();
  }

 private:
  static constexpr int dropped_bits = 18;

  std::vector<uint32_t> counts_ = std::vector<uint32_t>(size_t{1} << (31 - dropped_bits));
};

}  // namespace

Windows threshold_windows(const Tokenizer& tokenizer, const ModelDescription& model,
                          const std::optional<std::filesystem::path>& file) {
  std::string text = file ? read_text(*file) : std::string(mixed_text);
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    fail("{} has no text to calibrate on", file.value_or("").string());
  }
  std::erase(text, '\r');
  text.resize(std::min(text.size(), text.find_first_of(" \n", most_text_bytes)));
  std::vector<Token> tokens = tokenizer.encode(text, {.parse_special = false});
  tokens.resize(std::min<size_t>(tokens.size(), most_tokens));
  return windows_of({scored_from(std::move(tokens), 1)},
                    std::min(usual_window, model.context_length));
}

std::map<ValueId, double> calibrate_thresholds(const Workshop& workshop,
                                               const ModelDescription& model,
                                               const SparseInputs& inputs, const Windows& windows) {
  Graph graph = model.graph;
  std::map<ValueId, double> thresholds;
  std::map<ValueId, Magnitudes> magnitudes;
  for (const auto& [input, share] : inputs) {
    thresholds[input] = 0;
    observe(graph, {input}, [&own = magnitudes[input]](auto values) {
      for (int64_t row = 0; row < values[0].count; ++row) {
        own.add(values[0].row(row));
      }
    });
  }
  set_thresholds(graph, thresholds);
  const RunShape shape{.tokens = std::ssize(windows.front()), .most_weight_bytes = 0};
  RunningModel(workshop, model, graph, shape).read(windows, 0, "calibrating");
  for (const auto& [input, share] : inputs) {
    thresholds[input] = magnitudes[input].quantile(share);
  }
  return thresholds;
}

}  // namespace burro
