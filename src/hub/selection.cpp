#include "hub/selection.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "hub/listing.hpp"
#include "hub/quants.hpp"

namespace burro::hub {
namespace {

using Paths = std::set<std::string>;

constexpr const char* config_file = "config.json";
constexpr const char* tokenizer_file = "tokenizer.json";
constexpr const char* single_weights_file = "model.safetensors";
constexpr const char* index_file = "model.safetensors.index.json";
constexpr const char* named_templates_folder = "additional_chat_templates/";

constexpr std::array main_settings{config_file, "generation_config.json", tokenizer_file,
                                   "tokenizer_config.json", "chat_template.jinja"};

// Few models depend on these, so nobody should wait for the hub only to learn that they are absent.
constexpr std::array older_settings{"special_tokens_map.json", "chat_template.json"};

Selection select_settings(const Paths& paths) {
  Selection selection;
  for (const char* file : main_settings) {
    (paths.contains(file) ? selection.files : selection.looked_for).insert(file);
  }
  for (const std::string& path : paths) {
    const bool is_older = std::count(older_settings.begin(), older_settings.end(), path) > 0;
    if (is_older || path.starts_with(named_templates_folder)) {
      selection.files.insert(path);
    }
  }
  return selection;
}

// As in transformers, a single file wins over an index.
Paths select_weights(const Paths& paths, const std::filesystem::path& snapshot) {
  if (paths.contains(single_weights_file)) {
    return {single_weights_file};
  }
  Paths files{index_file};
  if (std::filesystem::exists(snapshot / index_file)) {
    files.merge(read_shard_names(snapshot / index_file));
  }
  return files;
}

Selection select_gguf(const std::vector<Quant>& quants, const ModelName& name) {
  const Quant quant = choose_quant(quants, name);
  const std::vector<std::string> files = quant.files();
  return {.files = {files.begin(), files.end()},
          .gguf = files.front(),
          .is_second_choice = name.quant.empty() && quant.label != default_quant};
}

}  // namespace

Selection select_files(const Paths& paths, const ModelName& name, bool without_weights,
                       const std::filesystem::path& snapshot) {
  const std::vector<Quant> quants = find_quants(paths);
  const bool has_safetensors = paths.contains(config_file) &&
                               (paths.contains(single_weights_file) || paths.contains(index_file));
  if (!quants.empty() && (!name.quant.empty() || !has_safetensors)) {
    return select_gguf(quants, name);
  }
  if (!name.quant.empty()) {
    fail("{} has no GGUF files; leave out :{}, and use --quant to quantize while loading",
         name.repository, name.quant);
  }
  if (!has_safetensors && !(without_weights && paths.contains(tokenizer_file))) {
    fail("{} has neither GGUF files nor a config.json with safetensors weights", name.repository);
  }
  Selection selection = select_settings(paths);
  if (!without_weights) {
    selection.files.merge(select_weights(paths, snapshot));
  }
  return selection;
}

}  // namespace burro::hub
