#include "text/tokenizer/read_json.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/text_file.hpp"
#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/json_value.hpp"
#include "text/tokenizer/merges.hpp"
#include "text/tokenizer/read_json_steps.hpp"

namespace burro::tokenizer {
namespace {

// Some vocabularies leave ids unused, but a small file must not ask for a large table.
constexpr int64_t max_unused_ids = int64_t{1} << 18;

// Collects tokens that arrive in any order.
class TokenTable {
 public:
  TokenTable(int64_t count, std::string_view origin)
      : id_limit_(std::min(count + max_unused_ids, max_tokens)), origin_(origin) {
    spellings_.reserve(std::min(count, max_tokens));
  }

  void put(int64_t id, std::string_view spelling, TokenKind kind) {
    if (id < 0 || id >= id_limit_) {
      fail("{}: the id {} of the token {} is out of range", origin_, id, excerpt(spelling));
    }
    if (id >= std::ssize(spellings_)) {
      spellings_.resize(id + 1);
      kinds_.resize(id + 1, TokenKind::unused);
    }
    if (kinds_[id] != TokenKind::unused && spellings_[id] != spelling) {
      fail("{}: the tokens {} and {} both have the id {}", origin_, excerpt(spellings_[id]),
           excerpt(spelling), id);
    }
    spellings_[id] = spelling;
    kinds_[id] = kind;
  }

  Vocabulary finish() { return {std::move(spellings_), std::move(kinds_), origin_}; }

 private:
  int64_t id_limit_;
  std::string_view origin_;
  std::vector<std::string> spellings_;
  std::vector<TokenKind> kinds_;
};

void check_model_is_supported(const JsonValue& model) {
  // Old files have no type.
  if (!model["type"].is_null() && model["type"].string() != "BPE") {
    model["type"].refuse("tokenizer model");
  }
  if (model["merges"].is_null()) {
    model.reject("has no merges, and only BPE is supported");
  }
  if (!model["dropout"].is_null() && model["dropout"].number() != 0) {
    model["dropout"].reject("is not supported");
  }
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!model[key].is_null() && !model[key].string().empty()) {
      model[key].reject("is not supported");
    }
  }
}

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

Vocabulary read_vocabulary(const JsonValue& model, std::span<const ListedToken> listed,
                           std::string_view origin) {
  const bool has_bytes = model["byte_fallback"].flag_or(false);
  TokenTable table(model["vocab"].member_count() + listed.size(), origin);
  model["vocab"].for_each_member([&](std::string_view spelling, const JsonValue& id) {
    const bool is_byte = has_bytes && byte_of_token_name(spelling);
    table.put(id.integer(), spelling, is_byte ? TokenKind::byte : TokenKind::normal);
  });
  for (const ListedToken& token : listed) {
    table.put(token.id, token.content,
              token.is_special ? TokenKind::control : TokenKind::user_defined);
  }
  return table.finish();
}

std::vector<AddedToken> to_added_tokens(std::span<const ListedToken> listed) {
  std::map<int64_t, AddedToken> last_by_id;
  for (const ListedToken& token : listed) {
    last_by_id.insert_or_assign(token.id, token.options);
  }
  std::vector<AddedToken> added;
  added.reserve(last_by_id.size());
  for (const auto& [id, options] : last_by_id) {
    added.push_back(options);
  }
  return added;
}

void read_merge(const JsonValue& merge, Description& description) {
  if (merge.is_string()) {
    add_merge(description, merge.string());
    return;
  }
  std::array<std::string_view, 2> pair;
  size_t count = 0;
  merge.for_each_element([&](const JsonValue& part) {
    pair[count % pair.size()] = part.string();
    ++count;
  });
  if (count != pair.size()) {
    merge.reject("holds an entry that is not a pair of tokens");
  }
  add_merge(description, pair[0], pair[1]);
}

void read_model(const JsonValue& model, Description& description) {
  BpeSettings& settings = description.model;
  settings.whole_words = model["ignore_merges"].flag_or(false);
  settings.byte_fallback = model["byte_fallback"].flag_or(false);
  settings.fuse_unknown = model["fuse_unk"].flag_or(false);
  if (const JsonValue name = model["unk_token"]; !name.is_null()) {
    settings.unknown = description.vocabulary.find(name.string());
  }
  settings.merges.reserve(model["merges"].element_count());
  model["merges"].for_each_element([&](const JsonValue& merge) { read_merge(merge, description); });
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

Description read_tokenizer_json(const std::filesystem::path& path,
                                std::span<const ListedToken> more_tokens) {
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
  const JsonValue model = root["model"];
  check_model_is_supported(model);
  std::vector<ListedToken> listed = read_listed_tokens(root["added_tokens"]);
  listed.insert(listed.end(), more_tokens.begin(), more_tokens.end());
  Description description{.origin = origin,
                          .vocabulary = read_vocabulary(model, listed, origin),
                          .added = to_added_tokens(listed)};
  read_json_steps(root, description);
  read_model(model, description);
  return description;
}

}  // namespace burro::tokenizer
