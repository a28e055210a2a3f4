#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"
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

// `more_tokens` extend and override the file's own added tokens.
Description read_tokenizer_json(const std::filesystem::path& path,
                                std::span<const ListedToken> more_tokens);

}  // namespace burro::tokenizer
