// An input is a kind of grammar, its source, and a text, which also steers a walk through it.

#include <cmath>

#include "harness.hpp"
#include "support/byte_vocabulary.hpp"
#include "text/grammar/matcher.hpp"
#include "text/grammar/pattern.hpp"

namespace burro::fuzz {
namespace {

namespace bytes = testing::byte_vocabulary;

constexpr size_t most_tokens = 40;

Grammar compile(std::string_view kind, std::string_view source) {
  if (kind == "gbnf") {
    return parse_gbnf(source, "the grammar");
  }
  if (kind == "pattern") {
    return grammar::parse_pattern(source);
  }
  return json_schema_grammar(source, "the schema",
                             kind == "strict" ? Strictness::strict : Strictness::relaxed);
}

Tokenizer byte_tokenizer() {
  Checkpoint checkpoint{CheckpointFormat::gguf};
  bytes::add_to(checkpoint.settings);
  return load_tokenizer(checkpoint);
}

// Takes the allowed token that is next after each byte of `guide`, and ends when it may after that.
std::optional<std::string> walk(const Grammar& grammar, std::string_view guide) {
  static const Tokenizer tokenizer = byte_tokenizer();
  static const auto vocabulary = std::make_shared<const GrammarVocabulary>(tokenizer);
  GrammarMatcher matcher(grammar, vocabulary);
  matcher.forced_tokens();
  std::string text;
  for (size_t step = 0; step < most_tokens; ++step) {
    std::vector<float> logits(bytes::size);
    matcher.restrict(logits);
    Token token = step < guide.size() ? bytes::token_for(guide[step]) : bytes::eos;
    while (std::isinf(logits[token])) {
      token = (token + 1) % bytes::size;
    }
    require(succeeds([&] { matcher.accept(token); }), "an allowed token is accepted");
    if (token == bytes::eos) {
      return text;
    }
    text += tokenizer.bytes(token);
  }
  return std::nullopt;
}

void run(std::string_view input) {
  const std::string_view kind = take_part(input);
  const std::string_view source = take_part(input);
  const Grammar grammar = compile(kind, source);
  grammar.matches(input);
  const std::optional<std::string> text = walk(grammar, input);
  // A marker may spell the last token, and then the text need not be complete.
  if (text && source.find("</s>") == source.npos) {
    require(grammar.matches(*text), "what is generated matches");
  }
}

}  // namespace

const Target target{run, [] { return read_seeds("grammar.txt"); }, mutate_text};

}  // namespace burro::fuzz
