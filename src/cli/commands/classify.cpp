#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "api/texts.hpp"
#include "base/utf8.hpp"
#include "cli/commands.hpp"
#include "cli/lines.hpp"
#include "cli/output.hpp"

namespace burro::cli {
namespace {

// The likeliest first.
std::string as_json(const std::vector<std::string>& labels, std::span<const float> shares) {
  std::vector<size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return shares[index]; });
  std::string entries;
  for (const size_t index : order) {
    entries += fmt::format(R"({}{{"label": {}, "score": {}}})", entries.empty() ? "" : ", ",
                           nlohmann::json(utf8::repaired(labels[index])).dump(),
                           json_float(shares[index]));
  }
  return "[" + entries + "]\n";
}

}  // namespace

void classify_command(Options& options) {
  LinesJob job(options, ModelOutput::classes);
  job.parse();

  Model& model = job.model();
  classify(model, job.read_lines(), [&](std::span<const float> shares) {
    print(as_json(model.description().labels, shares));
  });
}

}  // namespace burro::cli
