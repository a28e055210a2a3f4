#include "base/utf8.hpp"

#include <array>
#include <cstdint>

namespace burro::utf8 {
namespace {

constexpr uint8_t first_continuation = 0x80;
constexpr uint8_t last_continuation = 0xBF;
constexpr int continuation_bits = 6;
constexpr uint8_t continuation_mask = 0x3F;

// A row of the Unicode standard's table of well-formed sequences. The limits on the second byte
// rule out overlong forms, surrogates and codes above U+10FFFF.
struct Form {
  uint8_t first_lead;
  uint8_t last_lead;
  size_t length;
  uint8_t lowest_second;
  uint8_t highest_second;
};

constexpr std::array<Form, 8> forms{{
    {0xC2, 0xDF, 2, 0x80, 0xBF},
    {0xE0, 0xE0, 3, 0xA0, 0xBF},
    {0xE1, 0xEC, 3, 0x80, 0xBF},
    {0xED, 0xED, 3, 0x80, 0x9F},
    {0xEE, 0xEF, 3, 0x80, 0xBF},
    {0xF0, 0xF0, 4, 0x90, 0xBF},
    {0xF1, 0xF3, 4, 0x80, 0xBF},
    {0xF4, 0xF4, 4, 0x80, 0x8F},
}};

Character decode(const Form& form, std::string_view text) {
  char32_t code = static_cast<uint8_t>(text[0]) & (0x7F >> form.length);
  for (size_t index = 1; index < form.length; ++index) {
    if (index == text.size()) {
      return {replacement_character, index, Status::incomplete};
    }
    const auto byte = static_cast<uint8_t>(text[index]);
    const uint8_t lowest = index == 1 ? form.lowest_second : first_continuation;
    const uint8_t highest = index == 1 ? form.highest_second : last_continuation;
    if (byte < lowest || byte > highest) {
      return {replacement_character, index, Status::invalid};
    }
    code = (code << continuation_bits) | (byte & continuation_mask);
  }
  return {code, form.length, Status::valid};
}

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < first_continuation) {
    return {lead, 1, Status::valid};
  }
  for (const Form& form : forms) {
    if (lead >= form.first_lead && lead <= form.last_lead) {
      return decode(form, text);
    }
  }
  return {replacement_character, 1, Status::invalid};
}

void append(std::string& text, char32_t code) {
  constexpr std::array<uint8_t, 4> lead_marks{0x00, 0xC0, 0xE0, 0xF0};
  const int continuations = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  int shift = continuations * continuation_bits;
  text += static_cast<char>(lead_marks[continuations] | (code >> shift));
  while (shift > 0) {
    shift -= continuation_bits;
    text += static_cast<char>(first_continuation | ((code >> shift) & continuation_mask));
  }
}

bool is_valid(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.status != Status::valid) {
      return false;
    }
    text.remove_prefix(character.length);
  }
  return true;
}

std::string Stream::push(std::string_view bytes) {
  pending_ += bytes;
  std::string text;
  std::string_view rest = pending_;
  while (!rest.empty()) {
    const Character character = first_character(rest);
    if (character.status == Status::incomplete) {
      break;
    }
    append(text, character.code);
    rest.remove_prefix(character.length);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return text;
}

std::string Stream::finish() {
  std::string text;
  if (!pending_.empty()) {
    append(text, replacement_character);
    pending_.clear();
  }
  return text;
}

std::string repaired(std::string_view bytes) {
  Stream stream;
  std::string text = stream.push(bytes);
  return text + stream.finish();
}

}  // namespace burro::utf8
