#pragma once

#include <optional>
#include <string>
#include <string_view>

// RWKV's vocabulary is written in Python's literals. The readers give nothing for a malformed one.
namespace burro::tokenizer::python {

// 'é\n' gives its UTF-8, and b'\xc3' its bytes.
std::optional<std::string> read_literal(std::string_view literal);

// What Python prints between the quotes of a bytes object, and its inverse.
std::string escaped(std::string_view bytes);
std::optional<std::string> unescaped(std::string_view text);

}  // namespace burro::tokenizer::python
