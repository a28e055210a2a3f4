#include "text/tokenizer/frames.hpp"

#include <algorithm>
#include <functional>
#include <initializer_list>

namespace burro::tokenizer {
namespace {

Frame::const_iterator find_text(const Frame& frame) {
  return std::find_if(frame.begin(), frame.end(), std::mem_fn(&FramePart::is_text));
}

std::vector<Token> tokens_between(Frame::const_iterator first, Frame::const_iterator last) {
  std::vector<Token> tokens(last - first);
  std::transform(first, last, tokens.begin(), std::mem_fn(&FramePart::token));
  return tokens;
}

void append_marks(Frame& frame, std::initializer_list<std::optional<Token>> tokens, int32_t type) {
  for (const std::optional<Token> token : tokens) {
    if (token) {
      frame.push_back({*token, type});
    }
  }
}

}  // namespace

std::vector<Token> Frames::leading() const {
  return tokens_between(single.begin(), find_text(single));
}

std::vector<Token> Frames::trailing() const {
  return tokens_between(find_text(single) + 1, single.end());
}

Frames UsualFrame::frames() const {
  Frame single;
  append_marks(single, {opening, FramePart::first_text, closing}, 0);
  Frame pair = single;
  append_marks(pair, {separator, FramePart::second_text, closing}, second_type);
  return {single, pair};
}

}  // namespace burro::tokenizer
