#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "formats/json.hpp"
#include "text/tokenizer/read_json.hpp"
#include "text/tokenizer/sources.hpp"

namespace burro::tokenizer {
namespace {

Metadata read_if_present(const std::filesystem::path& path) {
  std::error_code ignored;
  // A broken link is a file that should be there, so reading it reports the error.
  const bool present = std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  return present ? read_json_metadata(path) : Metadata(path.string());
}

// The entries "added_tokens_decoder.ID.content" and their flags.
std::vector<ListedToken> read_listed_tokens(const Metadata& config) {
  constexpr std::string_view opening = "added_tokens_decoder.";
  constexpr std::string_view content = "content";
  std::vector<ListedToken> tokens;
  for (const Metadata::Entry& entry : config.entries()) {
    const std::string& key = entry.first;
    if (!key.starts_with(opening) || !key.ends_with(content)) {
      continue;
    }
    int64_t id = 0;
    const auto parsed = std::from_chars(key.data() + opening.size(), key.data() + key.size(), id);
    if (parsed.ec != std::errc() || *parsed.ptr != '.') {
      fail("{}: {} does not hold a token id", config.origin(), excerpt(key));
    }
    const std::string prefix = key.substr(0, key.size() - content.size());
    const auto flag = [&](std::string_view name, bool fallback) {
      return config.find<bool>(prefix + std::string(name)).value_or(fallback);
    };
    tokens.emplace_back(id, config.get<std::string>(key), flag);
  }
  return tokens;
}

// A token that a settings file names is a control token, even if tokenizer.json does not say so.
void make_control(Token token, Description& description) {
  const auto is_token = [token](const AddedToken& added) { return added.token == token; };
  if (std::none_of(description.added.begin(), description.added.end(), is_token)) {
    description.added.push_back({token});
    description.vocabulary.set_kind(token, TokenKind::control);
  }
}

// `role` is a key such as "eos_token", whose value is a string or an object with "content".
std::optional<Token> read_named_token(std::span<const Metadata* const> files,
                                      const std::string& role, Description& description) {
  for (const Metadata* file : files) {
    const std::string key = file->lookup(role) != nullptr ? role : role + ".content";
    const std::string spelling = file->find<std::string>(key).value_or("");
    if (spelling.empty()) {
      continue;
    }
    const std::optional<Token> token = description.vocabulary.find(spelling);
    if (token) {
      make_control(*token, description);
    } else if (role == "bos_token" || role == "eos_token") {
      fail("{}: {} is {}, which is not in the vocabulary", file->origin(), role, excerpt(spelling));
    }
    return token;
  }
  return std::nullopt;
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

}  // namespace

Description read_folder_tokenizer(const Checkpoint& checkpoint) {
  const std::filesystem::path& folder = checkpoint.path;
  if (std::error_code ignored; !std::filesystem::exists(folder / "tokenizer.json", ignored)) {
    fail("{} has no tokenizer.json; download it, or write it with transformers' save_pretrained",
         folder.string());
  }
  const Metadata config = read_if_present(folder / "tokenizer_config.json");
  const Metadata names = read_if_present(folder / "special_tokens_map.json");
  const Metadata generation = read_if_present(folder / "generation_config.json");
  const std::vector<ListedToken> listed = read_listed_tokens(config);
  Description description = read_tokenizer_json(folder / "tokenizer.json", listed);

  // As in transformers, special_tokens_map.json rules only where the configuration is an old one.
  const auto naming = listed.empty() ? std::array{&names, &config} : std::array{&config, &names};
  SpecialTokens& special = description.special;
  special.bos = read_named_token(naming, "bos_token", description);
  special.eos = read_named_token(naming, "eos_token", description);
  special.unknown = read_named_token(naming, "unk_token", description);
  special.padding = read_named_token(naming, "pad_token", description);

  const std::array numbering{&generation, &checkpoint.settings};
  special.stops = read_ids(numbering, "eos_token_id", description.vocabulary);
  default_to_first(special.bos, special.leading);
  default_to_first(special.bos, read_ids(numbering, "bos_token_id", description.vocabulary));
  default_to_first(special.eos, special.stops);
  default_to_first(special.eos, special.trailing);
  return description;
}

}  // namespace burro::tokenizer
