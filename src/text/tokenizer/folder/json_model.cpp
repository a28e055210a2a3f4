#include <utility>

#include "text/tokenizer/characters.hpp"
#include "text/tokenizer/folder/json_parts.hpp"
#include "text/tokenizer/folder/token_table.hpp"
#include "text/tokenizer/merges.hpp"

namespace burro::tokenizer {
namespace {

using Listed = std::span<const ListedToken>;

// Old files have no type.
std::string_view type_of(const JsonValue& model) {
  if (!model["type"].is_null()) {
    return model["type"].string();
  }
  if (model["vocab"].is_list()) {
    return "Unigram";
  }
  return model["max_input_chars_per_word"].is_null() ? "BPE" : "WordPiece";
}

TokenKind kind_of(std::string_view spelling, bool has_bytes) {
  return has_bytes && byte_of_token_name(spelling) ? TokenKind::byte : TokenKind::normal;
}

// For a vocab that maps spellings to ids.
Description read_vocabulary(const JsonValue& model, Listed listed, const std::string& origin) {
  const bool has_bytes = model["byte_fallback"].flag_or(false);
  TokenTable table(model["vocab"].member_count() + listed.size(), origin);
  model["vocab"].for_each_member([&](std::string_view spelling, const JsonValue& id) {
    table.put(id.integer(), spelling, kind_of(spelling, has_bytes));
  });
  return table.finish(listed);
}

void check_bpe_is_supported(const JsonValue& model) {
  if (!model["dropout"].is_null() && model["dropout"].number() != 0) {
    model["dropout"].reject("is not supported");
  }
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!model[key].string_or("").empty()) {
      model[key].reject("is not supported");
    }
  }
}

std::vector<Merge> read_merges(const JsonValue& list, const Description& description) {
  std::vector<Merge> merges;
  merges.reserve(list.element_count());
  list.for_each_element([&](const JsonValue& merge) {
    if (merge.is_string()) {
      add_merge(description, merge.string(), merges);
    } else {
      const auto [left, right] = merge.pair();
      add_merge(description, left.string(), right.string(), merges);
    }
  });
  return merges;
}

Description read_bpe(const JsonValue& model, Listed listed, const std::string& origin) {
  check_bpe_is_supported(model);
  Description description = read_vocabulary(model, listed, origin);
  description.model =
      BpeSettings{.merges = read_merges(model["merges"], description),
                  .whole_words = model["ignore_merges"].flag_or(false),
                  .byte_fallback = model["byte_fallback"].flag_or(false),
                  .unknown = description.vocabulary.find(model["unk_token"].string_or("")),
                  .fuse_unknown = model["fuse_unk"].flag_or(false)};
  return description;
}

Description read_word_piece(const JsonValue& model, Listed listed, const std::string& origin) {
  Description description = read_vocabulary(model, listed, origin);
  const std::optional<Token> unknown = description.vocabulary.find(model["unk_token"].string());
  if (!unknown) {
    model["unk_token"].reject("is not in the vocabulary");
  }
  const JsonValue longest_word = model["max_input_chars_per_word"];
  if (longest_word.integer() < 0) {
    longest_word.reject("must not be negative");
  }
  description.model =
      WordPieceSettings{.unknown = *unknown,
                        .prefix = std::string(model["continuing_subword_prefix"].string()),
                        .max_word_characters = static_cast<size_t>(longest_word.integer())};
  return description;
}

Description read_unigram(const JsonValue& model, Listed listed, const std::string& origin) {
  const bool has_bytes = model["byte_fallback"].flag_or(false);
  TokenTable table(model["vocab"].element_count() + listed.size(), origin);
  std::vector<double> scores;
  model["vocab"].for_each_element([&](const JsonValue& entry) {
    const auto [spelling, score] = entry.pair();
    table.put(std::ssize(scores), spelling.string(), kind_of(spelling.string(), has_bytes));
    scores.push_back(score.number());
  });
  const int64_t unknown = model["unk_id"].integer();
  if (unknown < 0 || unknown >= std::ssize(scores)) {
    model["unk_id"].reject(fmt::format("is {}, which is no token", unknown));
  }
  Description description = table.finish(listed);
  description.model = UnigramSettings{std::move(scores), static_cast<Token>(unknown), has_bytes};
  return description;
}

}  // namespace

Description read_json_model(const JsonValue& model, Listed listed, const std::string& origin) {
  const std::string_view type = type_of(model);
  if (type == "BPE") {
    return read_bpe(model, listed, origin);
  }
  if (type == "WordPiece") {
    return read_word_piece(model, listed, origin);
  }
  if (type == "Unigram") {
    return read_unigram(model, listed, origin);
  }
  model["type"].refuse("tokenizer model");
}

}  // namespace burro::tokenizer
