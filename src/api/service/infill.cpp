#include "api/service/infill.hpp"

#include <optional>

#include "base/error.hpp"
#include "text/tokenizer/description.hpp"

namespace burro {
namespace {

struct InfillTokens {
  std::optional<Token> prefix;
  std::optional<Token> suffix;
  std::optional<Token> middle;
  std::optional<Token> repository;
  std::optional<Token> file;
  std::optional<Token> padding;

  bool suffice() const { return prefix && suffix && middle; }
};

using Names = std::initializer_list<std::string_view>;

// By one of its GGUF keys, or else by a spelling.
std::optional<Token> find_token(ServedModel& model, Names keys, Names spellings) {
  const tokenizer::Vocabulary& vocabulary = model.tokenizer().description().vocabulary;
  for (const std::string_view key : keys) {
    const auto id =
        model.checkpoint().settings.find<int64_t>(fmt::format("tokenizer.ggml.{}_token_id", key));
    if (id && vocabulary.contains(*id)) {
      return static_cast<Token>(*id);
    }
  }
  for (const std::string_view spelling : spellings) {
    if (const std::optional<Token> token = vocabulary.find(spelling)) {
      return token;
    }
  }
  return std::nullopt;
}

// The spellings are those of Qwen and Gemma, StarCoder and Granite, SantaCoder, DeepSeek, Code
// Llama and GLM.
InfillTokens find_tokens(ServedModel& model) {
  return {
      .prefix = find_token(model, {"fim_pre", "prefix"},
                           {"<|fim_prefix|>", "<fim_prefix>", "<fim-prefix>", "<｜fim▁begin｜>",
                            "▁<PRE>", "<|code_prefix|>"}),
      .suffix = find_token(model, {"fim_suf", "suffix"},
                           {"<|fim_suffix|>", "<fim_suffix>", "<fim-suffix>", "<｜fim▁hole｜>",
                            "▁<SUF>", "<|code_suffix|>"}),
      .middle = find_token(model, {"fim_mid", "middle"},
                           {"<|fim_middle|>", "<fim_middle>", "<fim-middle>", "<｜fim▁end｜>",
                            "▁<MID>", "<|code_middle|>"}),
      .repository = find_token(model, {"fim_rep"}, {"<|repo_name|>", "<repo_name>", "<reponame>"}),
      .file = find_token(model, {"fim_sep"}, {"<|file_sep|>", "<|file_separator|>", "<file_sep>"}),
      .padding =
          find_token(model, {"fim_pad"}, {"<|fim_pad|>", "<fim_pad>", "<fim-pad>", "▁<EOT>"}),
  };
}

}  // namespace

bool can_infill(ServedModel& model) {
  return find_tokens(model).suffice();
}

std::vector<Token> infill_prompt(ServedModel& model, std::string_view prefix,
                                 std::string_view suffix, std::span<const InfillFile> others) {
  const InfillTokens marks = find_tokens(model);
  if (!marks.suffice()) {
    fail("{} has no tokens for filling in the middle; leave out the suffix, or use a code model",
         model.name());
  }
  const Tokenizer& tokenizer = model.tokenizer();
  std::vector<Token> prompt;
  const auto add = [&](std::optional<Token> mark, std::string_view text) {
    if (mark) {
      prompt.push_back(*mark);
    }
    const std::vector<Token> tokens =
        tokenizer.encode(text, {.add_special = false, .parse_special = false});
    prompt.insert(prompt.end(), tokens.begin(), tokens.end());
  };
  add(tokenizer.adds_bos() ? tokenizer.bos() : std::nullopt, "");

  // As code models see a repository in training: its name, then each file after its own.
  const bool names_files = marks.file && !others.empty();
  if (names_files && marks.repository) {
    add(marks.repository, "project\n");
  }
  for (const InfillFile& other : others) {
    add(marks.file, names_files ? other.name + "\n" + other.text : other.text + "\n\n");
  }
  if (names_files) {
    add(marks.file, "current\n");
  }
  add(marks.prefix, prefix);
  add(marks.suffix, suffix);
  add(marks.middle, "");
  return prompt;
}

std::vector<std::string> infill_stops(ServedModel& model) {
  const InfillTokens marks = find_tokens(model);
  const Tokenizer& tokenizer = model.tokenizer();
  std::vector<std::string> stops;
  for (const std::optional<Token> mark :
       {marks.prefix, marks.suffix, marks.middle, marks.repository, marks.file, marks.padding}) {
    if (mark) {
      stops.push_back(tokenizer.is_control(*mark) ? std::string(tokenizer.spelling(*mark))
                                                  : tokenizer.bytes(*mark));
    }
  }
  return stops;
}

}  // namespace burro
