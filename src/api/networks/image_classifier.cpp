#include "api/networks/image_classifier.hpp"

#include "formats/image.hpp"
#include "onnx/importer.hpp"

namespace burro {

ImageClassifier::ImageClassifier(const Checkpoint& checkpoint, const Resources& resources)
    : checkpoint_(checkpoint),
      prepare_(checkpoint.path / "preprocessor_config.json"),
      hosted_(onnx::import_file(checkpoint.network), resources) {}

std::vector<float> ImageClassifier::classify(const std::filesystem::path& image_file) {
  const Array pixels = prepare_(read_image(image_file));
  const ArrayView input = pixels.view();
  const ArrayView& scores = hosted_.network.run({&input, 1}).front();
  if (scores.shape.size() != 2 || element_count(scores.shape) == 0) {
    fail("{} gives {}, but a classifier gives a score for each class", checkpoint_.network.string(),
         to_string(scores.shape));
  }
  std::vector<float> values = scores.values<float>();
  if (classes_.labels.empty()) {
    classes_ =
        describe_network_head(checkpoint_, ModelOutput::classes, ModelKind::encoder,
                              Weight::from_floats("scores", {1, std::ssize(values)}, values));
  }
  turn_into_probabilities(classes_.class_scores, values);
  return values;
}

}  // namespace burro
