#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "text/template/jinja/budget.hpp"

namespace burro::jinja {

// An immutable string: a window on a shared buffer, so that copies and parts cost nothing.
// Offsets count bytes; lengths and indexes count characters, as in Python.
class Text {
 public:
  static constexpr size_t nowhere = std::string_view::npos;

  Text() = default;
  explicit Text(std::string bytes);

  std::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

  size_t length() const;
  size_t offset_of(size_t index) const;  // the size, if `index` is past the end
  size_t next_offset(size_t offset) const;
  size_t previous_offset(size_t offset) const;

  // From offset `begin` up to `end`.
  Text part(size_t begin, size_t end = nowhere) const;

  // Offsets, or `nowhere`.
  size_t find(std::string_view needle, size_t from = 0) const;
  size_t find_last(std::string_view needle) const;

  // Adding again and again to the last result takes linear time in all.
  Text operator+(const Text& right) const;

  // The filter `safe` makes markup: a string that escapes the HTML in whatever is added to it.
  bool is_markup() const { return markup_; }
  Text with_markup(bool markup) const;

 private:
  struct Buffer;

  std::shared_ptr<Buffer> buffer_;
  std::string_view view_ = "";  // NOLINT(readability-redundant-string-init): memmem takes no null
  bool ascii_ = true;           // false only means that it may not be
  bool markup_ = false;
};

// Collects a string within the limits.
class TextBuilder {
 public:
  void append(std::string_view piece);
  void append(const Text& piece) { append(piece.view()); }
  void append_character(char32_t code);
  void repeat(std::string_view piece, int64_t count);

  std::string take() { return std::move(bytes_); }
  Text finish() { return Text(take()); }

 private:
  void make_room(size_t size);

  std::string bytes_;
  Budget::Memory memory_;
};

}  // namespace burro::jinja
