#include "text/tokenizer/folder/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "formats/json.hpp"

namespace burro::tokenizer {
namespace {

// The entries "added_tokens_decoder.ID.content" and their flags.
std::vector<ListedToken> read_added_tokens_decoder(const Metadata& config) {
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

}  // namespace

ListedToken::ListedToken(int64_t listed_id, std::string_view listed_content,
                         FunctionRef<bool(std::string_view, bool)> flag)
    : id(listed_id),
      content(listed_content),
      is_special(flag("special", false)),
      options{.token = static_cast<Token>(id),
              .strips_left = flag("lstrip", false),
              .strips_right = flag("rstrip", false),
              .single_word = flag("single_word", false),
              .normalized = flag("normalized", !is_special)} {}

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

Metadata read_if_present(const std::filesystem::path& path) {
  return is_present(path) ? read_json_metadata(path) : Metadata(path.string());
}

FolderSettings::FolderSettings(const std::filesystem::path& folder)
    : config(read_if_present(folder / "tokenizer_config.json")),
      token_map(read_if_present(folder / "special_tokens_map.json")),
      listed(read_added_tokens_decoder(config)) {}

std::optional<FolderSettings::Name> FolderSettings::name_of(const std::string& role) const {
  // As in transformers, special_tokens_map.json rules only where the configuration is an old one.
  const auto files =
      listed.empty() ? std::array{&token_map, &config} : std::array{&config, &token_map};
  for (const Metadata* file : files) {
    const std::string key = file->lookup(role) != nullptr ? role : role + ".content";
    const std::string spelling = file->find<std::string>(key).value_or("");
    if (!spelling.empty()) {
      return Name{spelling, file->origin()};
    }
  }
  return std::nullopt;
}

void make_control(Token token, Description& description) {
  const auto is_token = [token](const AddedToken& added) { return added.token == token; };
  if (std::none_of(description.added.begin(), description.added.end(), is_token)) {
    description.added.push_back({token});
    description.vocabulary.set_kind(token, TokenKind::control);
  }
}

}  // namespace burro::tokenizer
