#include "text/template/jinja/text.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro::jinja {
namespace {

// The cost of a loop over single bytes, next to that of copying them.
constexpr size_t scan_cost = 4;

bool is_ascii_byte(char byte) {
  return (byte & 0x80) == 0;
}

bool starts_character(char byte) {
  return (byte & 0xC0) != 0x80;
}

void check_byte_count(size_t size) {
  if (size > max_string_bytes) {
    fail("a string or the output is larger than the limit of {} MiB", max_string_bytes >> 20);
  }
}

}  // namespace

// `bytes` never moves, and only grows into spare capacity, which no window covers.
struct Text::Buffer {
  std::string bytes;
  bool growable = false;  // set only during a render, so that no other thread sees the buffer
  Budget::Memory memory;

  bool can_extend(std::string_view window, size_t size) const {
    return growable && window.data() + window.size() == bytes.data() + bytes.size() &&
           size <= bytes.capacity() - bytes.size();
  }
};

Text::Text(std::string bytes) : buffer_(std::make_shared<Buffer>()) {
  check_byte_count(bytes.size());
  Budget::spend_on_bytes(bytes.size());
  buffer_->memory.add(sizeof(Buffer) + bytes.capacity());
  buffer_->bytes = std::move(bytes);
  view_ = buffer_->bytes;
  ascii_ = std::all_of(view_.begin(), view_.end(), is_ascii_byte);
}

size_t Text::length() const {
  if (ascii_ || empty()) {
    return size();
  }
  Budget::spend_on_bytes(scan_cost * size());
  return 1 + std::count_if(view_.begin() + 1, view_.end(), starts_character);
}

size_t Text::offset_of(size_t index) const {
  if (ascii_ || index >= size()) {
    return std::min(index, size());
  }
  size_t offset = 0;
  for (; index > 0 && offset < size(); --index) {
    offset = next_offset(offset);
  }
  Budget::spend_on_bytes(scan_cost * offset);
  return offset;
}

size_t Text::next_offset(size_t offset) const {
  do {
    ++offset;
  } while (offset < size() && !starts_character(view_[offset]));
  return offset;
}

size_t Text::previous_offset(size_t offset) const {
  do {
    --offset;
  } while (offset > 0 && !starts_character(view_[offset]));
  return offset;
}

Text Text::part(size_t begin, size_t end) const {
  Text result = *this;
  result.view_ = view_.substr(begin, std::max(begin, end) - begin);
  return result;
}

size_t Text::find(std::string_view needle, size_t from) const {
  // Unlike string_view::find, memmem is not quadratic on repetitive text.
  const auto* found = static_cast<const char*>(
      ::memmem(view_.data() + from, size() - from, needle.data(), needle.size()));
  const size_t offset = found != nullptr ? found - view_.data() : nowhere;
  Budget::spend_on_bytes(scan_cost * (std::min(offset, size()) - from + needle.size()));
  return offset;
}

size_t Text::find_last(std::string_view needle) const {
  for (size_t end = size() + 1; end-- > needle.size();) {
    Budget::spend_on_bytes(needle.size());
    if (view_.substr(0, end).ends_with(needle)) {
      return end - needle.size();
    }
  }
  return nowhere;
}

Text Text::operator+(const Text& right) const {
  const size_t total = size() + right.size();
  check_byte_count(total);
  Text result = *this;
  if (!buffer_ || !buffer_->can_extend(view_, right.size())) {
    Budget::spend_on_bytes(size());
    result.buffer_ = std::make_shared<Buffer>();
    result.buffer_->growable = true;
    result.buffer_->memory.add(sizeof(Buffer) + 2 * total);
    result.buffer_->bytes.reserve(2 * total);
    result.buffer_->bytes.append(view_);
  }
  Budget::spend_on_bytes(right.size());
  std::string& bytes = result.buffer_->bytes;
  bytes.append(right.view_);
  result.view_ = std::string_view(bytes).substr(bytes.size() - total);
  result.ascii_ = ascii_ && right.ascii_;
  return result;
}

Text Text::with_markup(bool markup) const {
  Text result = *this;
  result.markup_ = markup;
  return result;
}

void TextBuilder::make_room(size_t size) {
  check_byte_count(bytes_.size() + size);
  Budget::spend_on_bytes(size);
  memory_.add(size);
}

void TextBuilder::append(std::string_view piece) {
  make_room(piece.size());
  bytes_.append(piece);
}

void TextBuilder::append_character(char32_t code) {
  std::string bytes;
  utf8::append(bytes, code);
  append(bytes);
}

void TextBuilder::repeat(std::string_view piece, int64_t count) {
  if (piece.empty() || count <= 0) {
    return;
  }
  const size_t size = piece.size() * std::min<size_t>(count, max_string_bytes + 1);
  make_room(size);
  const size_t start = bytes_.size();
  bytes_.reserve(start + size);
  bytes_.append(piece);
  for (size_t done = piece.size(); done < size; done *= 2) {
    bytes_.append(bytes_, start, std::min(done, size - done));
  }
}

}  // namespace burro::jinja
