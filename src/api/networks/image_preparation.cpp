#include "api/networks/image_preparation.hpp"

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "formats/json.hpp"
#include "tensor/resampling.hpp"

namespace burro {
namespace {

constexpr int channels = 3;
constexpr int64_t longest_side = 1 << 14;

// JPEG's own limit. All rows are resized before any is dropped, so a thin image could take
// gigabytes.
constexpr int64_t longest_source_side = 65535;

// Pillow's numbers.
enum Filter : int64_t { nearest = 0, bilinear = 2, bicubic = 3 };
constexpr double pillows_cubic_coefficient = -0.5;

// From this size on, ConvNeXt's and ResNet's processor squeezes an image instead of cropping it.
constexpr int64_t smallest_squeezed_size = 384;

constexpr std::array known_steps{"do_resize",       "do_center_crop",        "do_rescale",
                                 "do_normalize",    "do_flip_channel_order", "do_convert_rgb",
                                 "do_reduce_labels"};

// A size that is one number is a square for these, and the shorter side for the others.
constexpr std::array square_processors{"ViT", "DeiT", "Beit"};

void refuse_unknown_steps(const Metadata& settings) {
  for (const auto& [key, value] : settings.entries()) {
    const bool is_step = key.starts_with("do_") || key == "include_top" || key == "rescale_offset";
    if ((is_step && std::ranges::count(known_steps, key) == 0 && settings.get<bool>(key)) ||
        key == "size.longest_edge") {
      fail("{}: {} is not supported", settings.origin(), key);
    }
  }
}

bool names_a_square(const Metadata& settings) {
  const auto kind =
      settings.find<std::string>("image_processor_type")
          .value_or(settings.find<std::string>("feature_extractor_type").value_or("ViT"));
  return std::ranges::any_of(square_processors,
                             [&](auto start) { return kind.starts_with(start); });
}

int64_t checked_side(const Metadata& settings, double side) {
  if (!(side >= 1 && side <= longest_side)) {
    fail("{}: a size must be from 1 to {}", settings.origin(), longest_side);
  }
  return static_cast<int64_t>(side);
}

// One number stands for both sides.
int64_t read_side(const Metadata& settings, const std::string& key, const char* side) {
  const std::string name = settings.lookup(key) != nullptr ? key : key + "." + side;
  return checked_side(settings, settings.get<double>(name));
}

std::vector<double> read_by_channel(const Metadata& settings, const char* key) {
  auto values = settings.get<std::vector<double>>(key);
  if (values.size() != 1 && values.size() != channels) {
    fail("{}: {} must have one number, or one for each of three colours", settings.origin(), key);
  }
  values.resize(channels, values.front());
  return values;
}

// The middle `kept` of the `scaled` places that `length` pixels become. Past the ends is black.
Taps find_middle_taps(int64_t filter, int64_t length, int64_t scaled, int64_t kept) {
  const double step = static_cast<double>(length) / scaled;
  const int64_t first = (scaled - kept) >> 1;
  std::vector<double> places;
  for (int64_t index = first; index < first + kept; ++index) {
    const double centre = (index + 0.5) * step;
    places.push_back(filter == nearest ? std::floor(centre) : centre - 0.5);
  }
  const double spread = filter == nearest ? 1 : std::max(step, 1.0);
  Taps taps =
      find_taps({filter == bicubic, pillows_cubic_coefficient, spread, true}, length, places);
  for (int64_t tap = 0; tap < std::ssize(taps.weights); ++tap) {
    const int64_t index = first + tap / taps.count;
    taps.weights[tap] *= index >= 0 && index < scaled ? 1 : 0;
  }
  return taps;
}

// Resamples each row, and makes it a column. Like Pillow, it rounds to bytes each time.
Array resample_and_transpose(const Array& image, const Taps& taps) {
  const int64_t rows = image.shape[0];
  const int64_t length = std::ssize(taps.sources) / taps.count;
  Array result(ElementType::u8, Shape{length, rows, channels});
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte* pixels = &image.bytes[row * image.shape[1] * channels];
    for (int64_t value = 0; value < length * channels; ++value) {
      const auto [place, channel] = std::div(value, int64_t{channels});
      double sum = 0;
      for (int64_t tap = place * taps.count; tap < (place + 1) * taps.count; ++tap) {
        sum += taps.weights[tap] *
               std::to_integer<int>(pixels[taps.sources[tap] * channels + channel]);
      }
      result.bytes[(place * rows + row) * channels + channel] =
          static_cast<std::byte>(std::clamp<long>(std::lround(sum), 0, UINT8_MAX));
    }
  }
  return result;
}

}  // namespace

ImagePreparation::ImagePreparation(const std::filesystem::path& settings_file) {
  const Metadata settings = read_json_metadata(settings_file);
  const auto does = [&](const char* key, bool usually) {
    return settings.find<bool>(key).value_or(usually);
  };
  refuse_unknown_steps(settings);
  const bool has_edge = settings.lookup("size.shortest_edge") != nullptr ||
                        (settings.lookup("size") != nullptr && !names_a_square(settings));
  if (does("do_resize", true) && has_edge) {
    shortest_edge_ = read_side(settings, "size", "shortest_edge");
  } else if (does("do_resize", true)) {
    size_ = {read_side(settings, "size", "height"), read_side(settings, "size", "width")};
  }
  if (const auto share = settings.find<double>("crop_pct"); share && shortest_edge_) {
    const int64_t side = *std::exchange(shortest_edge_, std::nullopt);
    (side < smallest_squeezed_size ? crop_ : size_) = {side, side};
    shortest_edge_ = crop_ ? std::optional(checked_side(settings, side / *share)) : std::nullopt;
  } else if (does("do_center_crop", false)) {
    crop_ = {read_side(settings, "crop_size", "height"), read_side(settings, "crop_size", "width")};
  }
  filter_ = settings.find<int64_t>("resample").value_or(bilinear);
  if (filter_ != nearest && filter_ != bilinear && filter_ != bicubic) {
    fail("{}: resample must be 0, 2 or 3", settings.origin());
  }
  reverses_channels_ = does("do_flip_channel_order", false);
  const double factor = settings.find<double>("rescale_factor").value_or(1.0 / UINT8_MAX);
  factors_.assign(channels, does("do_rescale", true) ? factor : 1);
  addends_.assign(channels, 0);
  if (does("do_normalize", settings.lookup("image_mean") != nullptr)) {
    const std::vector<double> means = read_by_channel(settings, "image_mean");
    const std::vector<double> deviations = read_by_channel(settings, "image_std");
    for (int channel = 0; channel < channels; ++channel) {
      factors_[channel] /= deviations[channel];
      addends_[channel] = -means[channel] / deviations[channel];
    }
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(factors_, is_finite) || !std::ranges::all_of(addends_, is_finite)) {
    fail("{}: rescale_factor, image_mean and image_std must be finite, and image_std not 0",
         settings.origin());
  }
}

ImagePreparation::Size ImagePreparation::scaled_size(const Array& image) const {
  const Size own{image.shape[0], image.shape[1]};
  if (!shortest_edge_) {
    return size_.value_or(own);
  }
  const int64_t shorter = std::min(own.height, own.width);
  return {*shortest_edge_ * own.height / shorter, *shortest_edge_ * own.width / shorter};
}

Array ImagePreparation::operator()(const Array& image) const {
  const Size scaled = scaled_size(image);
  const Size kept = crop_.value_or(scaled);
  if (std::max(image.shape[0], image.shape[1]) > longest_source_side ||
      std::max(kept.height, kept.width) > longest_side) {
    fail("an image of {} by {} pixels would become {} by {}; the limits for a side are {} and {}",
         image.shape[1], image.shape[0], kept.width, kept.height, longest_source_side,
         longest_side);
  }
  const Array columns = resample_and_transpose(
      image, find_middle_taps(filter_, image.shape[1], scaled.width, kept.width));
  const Array pixels = resample_and_transpose(
      columns, find_middle_taps(filter_, image.shape[0], scaled.height, kept.height));
  std::vector<double> values;
  for (int plane = 0; plane < channels; ++plane) {
    const int channel = reverses_channels_ ? channels - 1 - plane : plane;
    for (int64_t pixel = 0; pixel < kept.height * kept.width; ++pixel) {
      const int level = std::to_integer<int>(pixels.bytes[pixel * channels + channel]);
      values.push_back(level * factors_[channel] + addends_[channel]);
    }
  }
  return Array::of(ElementType::f32, {1, channels, kept.height, kept.width}, values);
}

}  // namespace burro
