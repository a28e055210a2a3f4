#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/token.hpp"
#include "text/tokenizer/frames.hpp"
#include "text/tokenizer/vocabulary.hpp"

// A tokenizer as plain data. Every file format is read into this, and only this is run or written.
namespace burro::tokenizer {

// How SentencePiece writes a space.
constexpr std::string_view space_mark = "▁";

// Normalizers rewrite the text between added tokens.

enum class UnicodeForm { nfc, nfd, nfkc, nfkd };

struct Lowercase {
  bool operator==(const Lowercase&) const = default;
};

struct Prepend {
  std::string text;
  bool operator==(const Prepend&) const = default;
};

struct Replace {
  std::string pattern;
  std::string content;
  bool operator==(const Replace&) const = default;
};

// Drops the white space at the ends.
struct Strip {
  bool left;
  bool right;
  bool operator==(const Strip&) const = default;
};

struct BertNormalizer {
  bool cleans = true;
  bool separates_ideographs = true;
  bool strips_accents;
  bool lowercases;
  bool operator==(const BertNormalizer&) const = default;
};

// SentencePiece's rules, as character_map.hpp describes them.
struct MapCharacters {
  std::string precompiled;
  bool operator==(const MapCharacters&) const = default;
};

using NormalizerStep =
    std::variant<UnicodeForm, Lowercase, Prepend, Replace, Strip, BertNormalizer, MapCharacters>;

// Pre-tokenizers cut that text into words, which no token spans, and may respell them.

// What becomes of a match.
enum class SplitBehavior { isolated, removed, merged_with_previous, merged_with_next, contiguous };

struct Split {
  std::string pattern;
  SplitBehavior behavior = SplitBehavior::isolated;
  bool invert = false;  // what lies between the matches counts as the match
  bool operator==(const Split&) const = default;
};

// Which pieces get a space in front, unless they have one.
enum class PrefixScheme { never, first, always };

std::string_view name_of(PrefixScheme scheme);
std::optional<PrefixScheme> prefix_scheme_named(std::string_view name);

// Writes each space as `mark`.
struct MarkSpaces {
  std::string mark;
  PrefixScheme prefix;
  bool operator==(const MarkSpaces&) const = default;
};

// Writes each byte as a character of GPT-2's alphabet.
struct SpellBytes {
  bool operator==(const SpellBytes&) const = default;
};

// Cuts at white space and around punctuation.
struct BertWords {
  bool operator==(const BertWords&) const = default;
};

using PreTokenizerStep = std::variant<Split, MarkSpaces, SpellBytes, BertWords>;

// A token that is found by its spelling, before the text is cut into words.
struct AddedToken {
  Token token;
  bool strips_left = false;  // it swallows the white space before it
  bool strips_right = false;
  bool single_word = false;  // it does not count next to a letter or a digit
  bool normalized = false;   // it is looked for after the normalizers have run
};

// A model turns each word into tokens.

// The lowest rank merges first, and among equals the leftmost pair.
struct Merge {
  Token left;
  Token right;
  Token result;
  uint32_t rank;
};

struct BpeSettings {
  std::vector<Merge> merges;
  bool whole_words = false;    // a word that is in the vocabulary skips the merges
  bool byte_fallback = false;  // a character without a token becomes tokens such as <0xE2>

  // Stands for any other character without a token. If there is none, the character is dropped.
  std::optional<Token> unknown;
  bool fuse_unknown = false;
};

struct WordPieceSettings {
  Token unknown;
  std::string prefix = "##";         // of a token that continues a word
  size_t max_word_characters = 100;  // a longer word is unknown
  bool tidies_spaces = true;         // decoding puts no space before "." and the like
};

struct UnigramSettings {
  std::vector<double> scores;  // by token; added tokens at the end may lack one
  Token unknown;               // stands for a run of characters without tokens
  bool byte_fallback = false;
};

// Spellings are plain bytes.
struct LongestMatchSettings {};

using ModelSettings =
    std::variant<BpeSettings, WordPieceSettings, UnigramSettings, LongestMatchSettings>;

struct SpecialTokens {
  std::optional<Token> bos;
  std::optional<Token> eos;
  std::optional<Token> unknown;
  std::optional<Token> padding;

  // Other tokens that the files say end a generation.
  std::vector<Token> stops;
};

struct Description {
  std::string origin;  // the file that errors name
  Vocabulary vocabulary;
  std::vector<AddedToken> added;
  std::vector<NormalizerStep> normalizers;
  std::vector<PreTokenizerStep> pre_tokenizers;
  ModelSettings model;
  SpecialTokens special;
  Frames frames;

  // Whether tokens are spelled in GPT-2's alphabet of bytes, and not as text.
  bool is_byte_level() const;
};

}  // namespace burro::tokenizer
