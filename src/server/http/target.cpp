#include "server/http/target.hpp"

#include <algorithm>
#include <charconv>

namespace burro::server {
namespace {

std::string decoded(std::string_view text) {
  constexpr size_t escape_length = 3;
  constexpr int hexadecimal = 16;
  std::string result;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text.size() >= escape_length && text.front() == '%' &&
        std::from_chars(&text[1], &text[1] + 2, byte, hexadecimal).ptr == &text[1] + 2;
    result += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? escape_length : 1);
  }
  return result;
}

}  // namespace

std::string_view authority_of(std::string_view target) {
  constexpr std::string_view scheme_end = "://";
  const size_t start = target.find(scheme_end);
  if (target.starts_with('/') || start == std::string_view::npos) {
    return {};
  }
  target.remove_prefix(start + scheme_end.size());
  return target.substr(0, target.find_first_of("/?"));
}

std::string path_of(std::string_view target) {
  if (const std::string_view authority = authority_of(target); !authority.empty()) {
    target = {authority.end(), target.end()};
    if (!target.starts_with('/')) {
      return "/";
    }
  }
  // A base address that ends in a slash gives two.
  while (target.starts_with("//")) {
    target.remove_prefix(1);
  }
  return decoded(target.substr(0, target.find('?')));
}

std::string query_of(std::string_view target, std::string_view name) {
  for (size_t mark = target.find('?'); mark != std::string_view::npos; mark = target.find('&')) {
    target.remove_prefix(mark + 1);
    if (target.starts_with(name) && target.substr(name.size()).starts_with('=')) {
      std::string value(target.substr(0, target.find('&')).substr(name.size() + 1));
      std::ranges::replace(value, '+', ' ');
      return decoded(value);
    }
  }
  return "";
}

}  // namespace burro::server
