#include "base/text_file.hpp"
#include "text/tokenizer/folder/files.hpp"
#include "text/tokenizer/folder/json_parts.hpp"

namespace burro::tokenizer {
namespace {

std::vector<ListedToken> read_listed_tokens(const JsonValue& list) {
  std::vector<ListedToken> tokens;
  if (!list.is_null()) {
    list.for_each_element([&](const JsonValue& entry) {
      const auto flag = [&](std::string_view name, bool fallback) {
        return entry[name].flag_or(fallback);
      };
      tokens.emplace_back(entry["id"].integer(), entry["content"].string(), flag);
    });
  }
  return tokens;
}

}  // namespace

Description read_tokenizer_json(const std::filesystem::path& path, const FolderSettings& settings) {
  const std::string origin = path.string();
  simdjson::dom::parser parser;
  simdjson::dom::element document;
  if (const simdjson::error_code error = parser.parse(read_text(path)).get(document)) {
    fail("{} is not valid JSON: {}", origin, simdjson::error_message(error));
  }
  if (!document.is_object()) {
    fail("{} must hold a JSON object", origin);
  }
  const JsonValue root(document, origin, "");
  std::vector<ListedToken> listed = read_listed_tokens(root["added_tokens"]);
  listed.insert(listed.end(), settings.listed.begin(), settings.listed.end());
  Description description = read_json_model(root["model"], listed, origin);
  read_json_steps(root, description);
  description.frames = read_json_frames(root, description.vocabulary);
  return description;
}

}  // namespace burro::tokenizer
