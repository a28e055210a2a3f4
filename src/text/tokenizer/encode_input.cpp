#include <algorithm>
#include <functional>
#include <span>

#include "base/error.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {
namespace {

using namespace tokenizer;

// How many tokens the texts may have together.
size_t room_in(const Frame& frame, int64_t max_length) {
  const int64_t special = std::ssize(frame) - std::count_if(frame.begin(), frame.end(),
                                                            std::mem_fn(&FramePart::is_text));
  if (max_length < special) {
    fail("a maximum length of {} cannot hold the model's {} special tokens; raise it", max_length,
         special);
  }
  return max_length - special;
}

// Returns how many tokens were dropped.
int64_t shorten(std::vector<Token>& tokens, size_t length, bool from_left) {
  const int64_t excess = tokens.size() - std::min(tokens.size(), length);
  const auto first = from_left ? tokens.begin() : tokens.end() - excess;
  tokens.erase(first, first + excess);
  return excess;
}

// The shorter text gets up to half of the room. Of two equal ones, the first counts as shorter.
int64_t shorten_longest_first(std::vector<Token>& first, std::vector<Token>& second, size_t room,
                              bool from_left) {
  std::vector<Token>& shorter = first.size() <= second.size() ? first : second;
  std::vector<Token>& longer = &shorter == &first ? second : first;
  const int64_t dropped = shorten(shorter, room / 2, from_left);
  return dropped + shorten(longer, room - shorter.size(), from_left);
}

void append(EncodedInput& input, std::span<const Token> tokens, int32_t type) {
  input.tokens.insert(input.tokens.end(), tokens.begin(), tokens.end());
  input.types.resize(input.tokens.size(), type);
}

}  // namespace

EncodedInput Tokenizer::encode_input(std::string_view text,
                                     std::optional<std::string_view> second_text,
                                     std::optional<int64_t> max_length) const {
  const Frames& frames = description().frames;
  const Frame& frame = second_text ? frames.pair : frames.single;
  std::vector<Token> first = encode(text, {.add_special = false});
  std::vector<Token> second = encode(second_text.value_or(""), {.add_special = false});
  EncodedInput input;
  if (max_length) {
    const size_t room = room_in(frame, *max_length);
    input.dropped = shorten_longest_first(first, second, room, frames.truncates_left);
  }
  for (const FramePart& part : frame) {
    if (part.is_text()) {
      append(input, part.token == FramePart::first_text ? first : second, part.type);
    } else {
      append(input, {&part.token, 1}, part.type);
    }
  }
  return input;
}

}  // namespace burro
