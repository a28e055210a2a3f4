#include <array>
#include <span>

#include "base/error.hpp"
#include "text/tokenizer/folder/files.hpp"
#include "text/tokenizer/sources.hpp"

namespace burro::tokenizer {
namespace {

constexpr const char* json_name = "tokenizer.json";
constexpr const char* bert_name = "vocab.txt";
constexpr const char* rwkv_name = "rwkv_vocab_v20230424.txt";

// Sets `token` if the settings name one for this role.
void read_named_token(const FolderSettings& settings, const std::string& role,
                      std::optional<Token>& token, Description& description) {
  const std::optional<FolderSettings::Name> name = settings.name_of(role);
  if (!name) {
    return;
  }
  token = description.vocabulary.find(name->spelling);
  if (token) {
    make_control(*token, description);
  } else if (role == "bos_token" || role == "eos_token") {
    fail("{}: {} is {}, which is not in the vocabulary", name->origin, role,
         excerpt(name->spelling));
  }
}

// Leaves out ids beyond the vocabulary, which configurations inherit from their class's defaults.
std::vector<Token> read_ids(std::span<const Metadata* const> files, std::string_view key,
                            const Vocabulary& vocabulary) {
  std::vector<Token> tokens;
  for (const Metadata* file : files) {
    const auto ids = file->find<std::vector<int64_t>>(key).value_or(std::vector<int64_t>());
    for (const int64_t id : ids) {
      if (vocabulary.contains(id)) {
        tokens.push_back(static_cast<Token>(id));
      }
    }
  }
  return tokens;
}

void default_to_first(std::optional<Token>& token, const std::vector<Token>& candidates) {
  if (!token && !candidates.empty()) {
    token = candidates.front();
  }
}

void read_special_tokens(const Checkpoint& checkpoint, const FolderSettings& settings,
                         Description& description) {
  SpecialTokens& special = description.special;
  read_named_token(settings, "bos_token", special.bos, description);
  read_named_token(settings, "eos_token", special.eos, description);
  read_named_token(settings, "unk_token", special.unknown, description);
  read_named_token(settings, "pad_token", special.padding, description);

  const Metadata generation = read_if_present(checkpoint.path / "generation_config.json");
  const std::array numbering{&generation, &checkpoint.settings};
  special.stops = read_ids(numbering, "eos_token_id", description.vocabulary);
  if (special.stops.empty()) {
    special.stops = read_ids(numbering, "text_config.eos_token_id", description.vocabulary);
  }
  default_to_first(special.bos, description.frames.leading());
  default_to_first(special.bos, read_ids(numbering, "bos_token_id", description.vocabulary));
  default_to_first(special.eos, description.frames.trailing());
  default_to_first(special.eos, special.stops);
}

void read_truncation_side(const Metadata& config, Frames& frames) {
  const std::optional<std::string> side = config.find<std::string>("truncation_side");
  if (side && side != "left" && side != "right") {
    fail("{}: truncation_side is {}, not left or right", config.origin(), excerpt(*side));
  }
  frames.truncates_left = side ? side == "left" : frames.truncates_left;
}

}  // namespace

Description read_folder_tokenizer(const Checkpoint& checkpoint) {
  const std::filesystem::path& folder = checkpoint.path;
  const FolderSettings settings(folder);
  // The special tokens are fixed, and the ids in RWKV's configurations are often a class's
  // defaults.
  if (is_present(folder / rwkv_name)) {
    return read_rwkv_vocabulary(folder / rwkv_name, settings);
  }
  const bool has_json = is_present(folder / json_name);
  if (!has_json && !is_present(folder / bert_name)) {
    fail("{} has no {}; download it, or write it with transformers' save_pretrained",
         folder.string(), json_name);
  }
  Description description =
      has_json ? read_tokenizer_json(folder / json_name, settings)
               : read_bert_vocabulary(folder / bert_name, settings, checkpoint.settings);
  read_special_tokens(checkpoint, settings, description);
  read_truncation_side(settings.config, description.frames);
  return description;
}

}  // namespace burro::tokenizer
