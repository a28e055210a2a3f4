#include "text/tokenizer/pre_tokenizer.hpp"

#include <algorithm>
#include <string>

#include "base/error.hpp"
#include "text/tokenizer/bert.hpp"
#include "text/tokenizer/characters.hpp"

namespace burro::tokenizer {
namespace {

using Emit = FunctionRef<void(Piece)>;

// Whether two neighbouring parts of a text stay one piece.
bool stay_joined(SplitBehavior behavior, bool left_matches, bool right_matches) {
  switch (behavior) {
    case SplitBehavior::merged_with_previous:
      return !left_matches && right_matches;
    case SplitBehavior::merged_with_next:
      return left_matches && !right_matches;
    case SplitBehavior::contiguous:
      return left_matches == right_matches;
    default:
      return false;
  }
}

void run_step(const PreTokenizer::CompiledSplit& split, Piece piece, Emit emit) {
  const SplitBehavior behavior = split.settings.behavior;
  size_t begin = 0;
  size_t end = 0;
  bool previous_matches = false;
  const auto cut = [&] {
    if (end > begin && !(behavior == SplitBehavior::removed && previous_matches)) {
      emit({piece.text.substr(begin, end - begin), piece.starts_text && begin == 0});
    }
    begin = end;
  };
  split.regex.partition(piece.text, [&](std::string_view part, bool is_match) {
    const bool matches = is_match != split.settings.invert;
    if (!stay_joined(behavior, previous_matches, matches)) {
      cut();
    }
    end += part.size();
    previous_matches = matches;
  });
  cut();
}

void run_step(const MarkSpaces& step, Piece piece, Emit emit) {
  const bool wants_prefix = step.prefix == PrefixScheme::always ||
                            (step.prefix == PrefixScheme::first && piece.starts_text);
  const bool has_prefix = piece.text.starts_with(' ') || piece.text.starts_with(step.mark);
  std::string marked = wants_prefix && !has_prefix ? step.mark : std::string();
  append_replaced(marked, piece.text, " ", step.mark);
  emit({marked, piece.starts_text});
}

void run_step(SpellBytes /*step*/, Piece piece, Emit emit) {
  std::string spelling;
  append_byte_spelling(spelling, piece.text);
  emit({spelling, piece.starts_text});
}

void run_step(BertWords /*step*/, Piece piece, Emit emit) {
  bert::for_each_word(piece.text, [&](std::string_view word) {
    emit({word, piece.starts_text && word.data() == piece.text.data()});
  });
}

template <class Step>
Step prepare(const Step& step) {
  return step;
}

PreTokenizer::CompiledSplit prepare(const Split& split) {
  return {split, Regex(split.pattern)};
}

}  // namespace

PreTokenizer::PreTokenizer(std::span<const PreTokenizerStep> steps) {
  // Each pass would double the text.
  if (std::count(steps.begin(), steps.end(), PreTokenizerStep(SpellBytes{})) > 1) {
    fail("the pre-tokenizer has more than one ByteLevel step, which is not supported");
  }
  for (const PreTokenizerStep& step : steps) {
    std::visit([&](const auto& kind) { steps_.emplace_back(prepare(kind)); }, step);
  }
}

void PreTokenizer::run_from(size_t step, Piece piece,
                            FunctionRef<void(std::string_view)> visit) const {
  if (piece.text.empty()) {
    return;
  }
  if (step == steps_.size()) {
    visit(piece.text);
    return;
  }
  const auto run_rest = [&](Piece part) { run_from(step + 1, part, visit); };
  std::visit([&](const auto& kind) { run_step(kind, piece, run_rest); }, steps_[step]);
}

}  // namespace burro::tokenizer
