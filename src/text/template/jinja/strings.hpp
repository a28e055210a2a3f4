#pragma once

#include "text/template/jinja/value.hpp"

// Python's operations on strings, shared by methods, filters and the lexer.
// A negative `limit` means no limit.
namespace burro::jinja {

enum class Side { left, right, both };

// Strips white space if `characters` is None.
Text strip(const Text& text, Side side, const Value& characters = None());

// Splits at runs of white space if `separator` is None, and counts from the side `from`.
Sequence split(const Text& text, const Value& separator, int64_t limit, Side from);

Sequence split_lines(const Text& text, bool keep_ends);

Text replace(const Text& text, const Text& old_part, const Text& new_part, int64_t limit);

// Adds `fill` on `side` until the text is `width` characters long.
Text pad(const Text& text, int64_t width, Side side, const Text& fill);

}  // namespace burro::jinja
