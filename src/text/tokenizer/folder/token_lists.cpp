#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "base/utf8.hpp"
#include "text/tokenizer/folder/files.hpp"
#include "text/tokenizer/folder/token_table.hpp"
#include "text/tokenizer/python_literal.hpp"

namespace burro::tokenizer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t";

// Tokenizer classes and model types. Others keep a vocab.txt too, but split text in their own ways.
constexpr auto like_bert = std::to_array<std::string_view>(
    {"BertTokenizer", "BertTokenizerFast", "DistilBertTokenizer", "DistilBertTokenizerFast",
     "ElectraTokenizer", "ElectraTokenizerFast", "bert", "distilbert", "electra"});

// RWKV's list starts at 1, after the token that ends a text. A blank line ends a turn.
constexpr Token rwkv_end_of_text = 0;
constexpr std::string_view rwkv_end_of_turn = "\n\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Trimmed, and without the blank ones at the end. A line ends with LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text, const fs::path& path) {
  std::vector<std::string_view> lines;
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(trimmed(text.substr(0, end)));
    if (!utf8::is_valid(lines.back())) {
      fail("{}, line {}: this is not UTF-8; download the file again", path.string(), lines.size());
    }
    if (std::ssize(lines) > max_tokens) {
      fail("{} has more than the limit of {} lines", path.string(), max_tokens);
    }
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  if (lines.empty()) {
    fail("{} holds no tokens; download it again", path.string());
  }
  return lines;
}

// Before tokenizer_config.json listed them, added tokens had a file of their own.
std::vector<ListedToken> listed_tokens(const fs::path& folder, const FolderSettings& settings) {
  if (!settings.listed.empty()) {
    return settings.listed;
  }
  std::vector<ListedToken> tokens;
  const Metadata file = read_if_present(folder / "added_tokens.json");
  for (const auto& [spelling, id] : file.entries()) {
    tokens.emplace_back(file.get<int64_t>(spelling), spelling,
                        [](std::string_view /*name*/, bool fallback) { return fallback; });
  }
  return tokens;
}

void check_is_like_bert(const fs::path& path, const Metadata& config, const Metadata& model) {
  const std::string name = config.find<std::string>("tokenizer_class")
                               .value_or(model.find<std::string>("model_type").value_or("bert"));
  if (std::find(like_bert.begin(), like_bert.end(), name) == like_bert.end()) {
    fail("{} is read only for BERT's tokenizer, not for {}; add the model's tokenizer.json",
         path.string(), excerpt(name));
  }
}

BertNormalizer read_bert_settings(const Metadata& config) {
  const bool lowercases = config.find<bool>("do_lower_case").value_or(true);
  return {.separates_ideographs = config.find<bool>("tokenize_chinese_chars").value_or(true),
          .strips_accents = config.find<bool>("strip_accents").value_or(lowercases),
          .lowercases = lowercases};
}

void read_bert_special_tokens(const FolderSettings& settings, Description& description) {
  const auto find = [&](const char* role, const char* usual, bool is_required) {
    const auto name = settings.name_of(role);
    const std::string spelling = name ? name->spelling : usual;
    const std::optional<Token> token = description.vocabulary.find(spelling);
    if (token) {
      make_control(*token, description);
    } else if (is_required) {
      fail("{} lacks the {} {}", description.origin, role, excerpt(spelling));
    }
    return token;
  };
  find("mask_token", "[MASK]", false);
  description.special.padding = find("pad_token", "[PAD]", false);
  description.special.unknown = find("unk_token", "[UNK]", true);
  const UsualFrame frame{.opening = find("cls_token", "[CLS]", true),
                         .closing = find("sep_token", "[SEP]", true),
                         .second_type = 1};
  description.frames = frame.frames();
}

std::optional<int64_t> read_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return is_whole ? std::optional(number) : std::nullopt;
}

// Whether the line was well formed.
bool put_rwkv_token(std::string_view line, TokenTable& table) {
  const size_t first_gap = line.find_first_of(blanks);
  const size_t last_gap = line.find_last_of(blanks);
  if (first_gap == last_gap) {
    return false;
  }
  const std::optional<int64_t> id = read_number(line.substr(0, first_gap));
  const auto bytes = python::read_literal(trimmed(line.substr(first_gap, last_gap - first_gap)));
  if (!id || !bytes || read_number(line.substr(last_gap + 1)) != std::ssize(*bytes)) {
    return false;
  }
  table.put(*id, *bytes, TokenKind::normal);
  return true;
}

}  // namespace

Description read_bert_vocabulary(const fs::path& path, const FolderSettings& settings,
                                 const Metadata& model) {
  check_is_like_bert(path, settings.config, model);
  const std::string text = read_text(path);
  const std::vector<std::string_view> lines = lines_of(text, path);
  TokenTable table(std::ssize(lines), path.string());
  for (int64_t id = 0; id < std::ssize(lines); ++id) {
    if (lines[id].empty()) {
      fail(
          "{}, line {} is blank, so the ids after it are in doubt; remove it, or add the model's "
          "tokenizer.json",
          path.string(), id + 1);
    }
    table.put(id, lines[id], TokenKind::normal);
  }
  Description description = table.finish(listed_tokens(path.parent_path(), settings));
  description.normalizers = {read_bert_settings(settings.config)};
  description.pre_tokenizers = {BertWords{}};
  read_bert_special_tokens(settings, description);
  description.model = WordPieceSettings{.unknown = *description.special.unknown};
  return description;
}

Description read_rwkv_vocabulary(const fs::path& path, const FolderSettings& settings) {
  const std::string text = read_text(path);
  const std::vector<std::string_view> lines = lines_of(text, path);
  TokenTable table(std::ssize(lines), path.string());
  for (size_t index = 0; index < lines.size(); ++index) {
    if (!lines[index].empty() && !put_rwkv_token(lines[index], table)) {
      fail("{}, line {}: {} is not an id, a Python literal and its length in bytes", path.string(),
           index + 1, excerpt(lines[index]));
    }
  }
  std::vector<ListedToken> listed = listed_tokens(path.parent_path(), settings);
  // transformers gives an eos_token of "\n\n" a second id, which the model has never seen.
  std::erase_if(listed, [](const ListedToken& token) { return token.content == rwkv_end_of_turn; });
  const auto is_end = [](const ListedToken& token) { return token.id == rwkv_end_of_text; };
  if (std::none_of(listed.begin(), listed.end(), is_end)) {
    table.put(rwkv_end_of_text, "<s>", TokenKind::control);
  }
  Description description = table.finish(listed);
  make_control(rwkv_end_of_text, description);
  description.vocabulary.set_kind(rwkv_end_of_text, TokenKind::control);
  description.model = LongestMatchSettings{};
  description.special = {.bos = rwkv_end_of_text, .eos = rwkv_end_of_text};
  if (const std::optional<Token> token = description.vocabulary.find(rwkv_end_of_turn)) {
    description.special.stops.push_back(*token);
  }
  return description;
}

}  // namespace burro::tokenizer
