#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "formats/metadata.hpp"
#include "text/tokenizer/description.hpp"

namespace burro::tokenizer {

// An added token as tokenizer.json and tokenizer_config.json list it.
struct ListedToken {
  // `flag` reads one of the entry's fields, or gives the fallback.
  ListedToken(int64_t listed_id, std::string_view listed_content,
              FunctionRef<bool(std::string_view name, bool fallback)> flag);

  int64_t id;
  std::string content;
  bool is_special;
  AddedToken options;
};

// A broken link is a file that should be there, so it counts, and reading it reports the error.
bool is_present(const std::filesystem::path& path);

Metadata read_if_present(const std::filesystem::path& path);

// What tokenizer_config.json and special_tokens_map.json say. Either may be missing.
struct FolderSettings {
  struct Name {
    std::string spelling;
    std::string origin;
  };

  explicit FolderSettings(const std::filesystem::path& folder);

  // `role` is a key such as "eos_token", whose value is a string or an object with "content".
  std::optional<Name> name_of(const std::string& role) const;

  Metadata config;
  Metadata token_map;
  std::vector<ListedToken> listed;
};

// A token that a settings file names is a control token, unless it is listed as another kind.
void make_control(Token token, Description& description);

}  // namespace burro::tokenizer
