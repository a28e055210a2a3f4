#pragma once

#include <string>
#include <vector>

#include "api/networks/hosted_network.hpp"
#include "api/networks/image_preparation.hpp"
#include "models/description.hpp"

namespace burro {

// An ONNX classifier, with the preprocessor_config.json and config.json beside it.
class ImageClassifier {
 public:
  ImageClassifier(const Checkpoint& checkpoint, const Resources& resources);

  // Each class's probability.
  std::vector<float> classify(const std::filesystem::path& image_file);

  // Known after the first image.
  const std::vector<std::string>& labels() const { return classes_.labels; }

 private:
  Checkpoint checkpoint_;
  ImagePreparation prepare_;
  HostedNetwork hosted_;
  ModelDescription classes_;
};

}  // namespace burro
