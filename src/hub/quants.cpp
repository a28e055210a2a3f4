#include "hub/quants.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "formats/gguf.hpp"

namespace burro::hub {
namespace {

constexpr std::string_view extension = ".gguf";
constexpr std::string_view shard_suffix_pattern = "-00000-of-00000";

// Unsloth's mark for its own mixes of types. People often leave it out.
constexpr std::string_view dynamic_prefix = "UD-";

// Small and good first, then ever larger. Other labels come after these.
constexpr auto preferred_labels =
    std::to_array<std::string_view>({default_quant, "Q4_K", "Q4_0", "Q4_K_S", "Q5_K_M", "Q5_K_S",
                                     "Q5_0", "Q6_K", "Q8_0", "BF16", "F16", "FP16", "F32", "FP32"});

// A label starts with one of these and a digit.
constexpr auto type_families =
    std::to_array<std::string_view>({"Q", "IQ", "TQ", "F", "FP", "BF", "MXFP", "NVFP"});

std::string file_name_of(const std::string& path) {
  return in_capitals(path.substr(path.rfind('/') + 1));
}

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool starts_with_type(std::string_view text) {
  return std::any_of(type_families.begin(), type_families.end(), [&](std::string_view family) {
    return text.size() > family.size() && text.starts_with(family) && is_digit(text[family.size()]);
  });
}

// The last word that names a type, or nothing. Earlier ones belong to the model's name.
std::string find_label(std::string_view stem) {
  constexpr std::string_view starts_after = "-./ _";
  constexpr std::string_view ends_before = "-./ ";
  for (size_t start = stem.size(); start-- > 0;) {
    const bool starts_word = start == 0 || starts_after.find(stem[start - 1]) != std::string::npos;
    if (starts_word && starts_with_type(stem.substr(start))) {
      const bool is_dynamic = stem.substr(0, start).ends_with(dynamic_prefix);
      const std::string_view rest = stem.substr(start);
      return fmt::format("{}{}", is_dynamic ? dynamic_prefix : "",
                         rest.substr(0, rest.find_first_of(ends_before)));
    }
  }
  return "";
}

bool ends_with_shard_number(std::string_view stem) {
  const auto fits = [](char pattern, char letter) {
    return pattern == '0' ? is_digit(letter) : pattern == letter;
  };
  return stem.size() >= shard_suffix_pattern.size() &&
         std::equal(shard_suffix_pattern.rbegin(), shard_suffix_pattern.rend(), stem.rbegin(),
                    fits);
}

Quant describe(const std::string& path) {
  Quant quant{.stem = path.substr(0, path.size() - extension.size())};
  if (ends_with_shard_number(quant.stem)) {
    quant.shards = std::stoi(quant.stem.substr(quant.stem.rfind('-') + 1));
    quant.stem.resize(quant.stem.size() - shard_suffix_pattern.size());
  }
  quant.label = find_label(in_capitals(quant.stem));
  return quant;
}

// With a label, "imatrix" in a name tells how the model was made.
bool is_language_model(const Quant& quant) {
  const std::string name = file_name_of(quant.stem);
  const bool is_matrix = quant.label.empty() && name.find("IMATRIX") != std::string::npos;
  return !is_gguf_companion(quant.stem.substr(quant.stem.rfind('/') + 1)) && !is_matrix;
}

// Among equal labels the shortest name is the plain model, and the others are its variants.
auto rank(const Quant& quant) {
  const auto place = std::find(preferred_labels.begin(), preferred_labels.end(), quant.label);
  return std::tuple(place, quant.stem.size(), quant.stem, quant.shards);
}

std::set<std::string> labels_of(const std::vector<Quant>& quants) {
  std::set<std::string> labels;
  for (const Quant& quant : quants) {
    labels.insert(quant.label.empty() ? file_name_of(quant.stem) : quant.label);
  }
  return labels;
}

}  // namespace

std::vector<std::string> Quant::files() const {
  if (shards == 0) {
    return {fmt::format("{}{}", stem, extension)};
  }
  std::vector<std::string> names;
  for (int shard = 1; shard <= shards; ++shard) {
    names.push_back(fmt::format("{}-{:05}-of-{:05}{}", stem, shard, shards, extension));
  }
  return names;
}

std::vector<Quant> find_quants(const std::set<std::string>& paths) {
  std::map<decltype(rank({})), Quant> ranked;
  for (const std::string& path : paths) {
    if (path.ends_with(extension)) {
      const Quant quant = describe(path);
      ranked.emplace(rank(quant), quant);
    }
  }
  std::vector<Quant> quants;
  for (const auto& [place, quant] : ranked) {
    if (is_language_model(quant)) {
      quants.push_back(quant);
    }
  }
  return quants;
}

Quant choose_quant(const std::vector<Quant>& quants, const ModelName& name) {
  if (name.quant.empty()) {
    return quants.at(0);
  }
  const std::string wanted = in_capitals(name.quant);
  for (const std::string& spelling : {wanted, std::string(dynamic_prefix) + wanted}) {
    for (const Quant& quant : quants) {
      if (spelling == quant.label || spelling == file_name_of(quant.stem) ||
          spelling == file_name_of(quant.files().front())) {
        return quant;
      }
    }
  }
  fail("{} has no quant {}; it has {}", name.repository, name.quant,
       fmt::join(labels_of(quants), ", "));
}

}  // namespace burro::hub
