#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "api/model/texts.hpp"
#include "api/networks/image_classifier.hpp"
#include "base/utf8.hpp"
#include "cli/commands.hpp"
#include "cli/common/lines.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {
namespace {

constexpr size_t classes_of_an_image = 5;

// The likeliest first.
std::string labels_json(const std::vector<std::string>& labels, std::span<const float> shares,
                        size_t most) {
  std::vector<size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return shares[index]; });
  order.resize(std::min(order.size(), most));
  std::string entries;
  for (const size_t index : order) {
    entries += fmt::format(R"({}{{"label": {}, "score": {}}})", entries.empty() ? "" : ", ",
                           nlohmann::json(utf8::repaired(labels[index])).dump(),
                           json_float(shares[index]));
  }
  return "[" + entries + "]\n";
}

void classify_images(const LinesJob& job, const std::vector<std::string>& files, size_t most) {
  if (job.model_options().quantization || !job.model_options().adapters.empty()) {
    throw UsageError("--quant and --lora are for models of text, not of images");
  }
  ImageClassifier classifier(open_network_files(job.name()), job.model_options().resources);
  for (const std::string& file : files) {
    const std::vector<float> shares = classifier.classify(file);
    print(labels_json(classifier.labels(), shares, most));
  }
}

}  // namespace

void classify_command(Options& options) {
  LinesJob job(options, ModelOutput::classes);
  std::vector<std::string> images;
  std::optional<size_t> most;
  options.add({.names = "IMAGE",
               .placeholder = "IMAGE",
               .help = "JPEG, PNG, BMP or GIF files, for an ONNX model",
               .set = [&](const std::string& file) { images.push_back(file); },
               .repeats = true});
  options.integer("--top", most, 1, INT32_MAX,
                  "Classes to print (default: all, or 5 for an image)");
  job.parse();

  if (!images.empty()) {
    return classify_images(job, images, most.value_or(classes_of_an_image));
  }
  Model& model = job.model();
  classify(model, job.read_lines(), [&](std::span<const float> shares) {
    print(labels_json(model.description().labels, shares, most.value_or(SIZE_MAX)));
  });
}

}  // namespace burro::cli
