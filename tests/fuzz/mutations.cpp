// Changes that keep an input well formed, which a change of bytes seldom does.

#include <algorithm>
#include <array>
#include <limits>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "harness.hpp"

namespace burro::fuzz {
namespace {

constexpr auto telling_integers = std::to_array<int64_t>(
    {0, 1, 2, 3, 4, 7, -1, -2, 64, 257, 65536, INT32_MAX, INT32_MIN, int64_t{1} << 32,
     int64_t{1} << 40, int64_t{1} << 62, INT64_MAX, INT64_MIN});

constexpr auto telling_values = std::to_array<std::string_view>(
    {"null", "true", "false", "\"\"", "[]", "{}", "[[]]", "[null]", "0.5", "1e308", "-1e308",
     "1e-320", "1e19", "18446744073709551615", "NaN", R"("\u0000")", R"("é\ud83d\ude00")"});

const auto& pick(const auto& list, Random& random) {
  return list[random() % list.size()];
}

// The text from a bracket, comma or colon to the next of its level: a value or a member.
std::string_view pick_item(std::string_view text, const char* openers, Random& random) {
  const size_t opener = text.find_first_of(openers, random() % (text.size() + 1));
  text.remove_prefix(opener == text.npos ? text.size() : opener + 1);
  int depth = 0;
  bool is_quoted = false;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    const char letter = text[end];
    is_quoted ^= letter == '"';
    if (is_quoted) {
      end += letter == '\\' ? 1 : 0;
      continue;
    }
    depth += letter == '[' || letter == '{' || letter == '(';
    depth -= letter == ']' || letter == '}' || letter == ')';
    if (depth < 0 || (depth == 0 && letter == ',')) {
      break;
    }
  }
  return text.substr(0, end);
}

std::string_view pick_number(std::string_view text, Random& random) {
  constexpr const char* digits = "0123456789";
  text.remove_prefix(
      std::min(text.find_first_of(digits, random() % (text.size() + 1)), text.size()));
  return text.substr(0, text.find_first_not_of(digits));
}

struct Field {
  std::string_view whole;
  protozero::pbf_reader reader;

  bool is(protozero::pbf_wire_type type) const { return reader.wire_type() == type; }
  std::string_view bytes() const {
    const protozero::data_view view = protozero::pbf_reader(reader).get_view();
    return {view.data(), view.size()};
  }
};

// None if it is no message.
std::vector<Field> fields_of(std::string_view message) {
  std::vector<Field> fields;
  try {
    protozero::pbf_reader reader(message.data(), message.size());
    for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
      const protozero::pbf_reader at_field = reader;
      reader.skip();
      fields.push_back({{start, reader.data().data()}, at_field});
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return fields;
}

// A field of the donor with the same number, or else the field itself.
Field counterpart(const Field& field, std::string_view donor, Random& random) {
  std::vector<Field> fields = fields_of(donor);
  std::erase_if(fields, [&](const Field& other) {
    return other.reader.tag_and_type() != field.reader.tag_and_type();
  });
  return fields.empty() ? field : pick(fields, random);
}

std::string mutate_field(const Field& field, const Field& other, Random& random) {
  std::string changed;
  protozero::pbf_writer writer(changed);
  if (random() % 8 == 0) {
    const std::string mine(field.whole);
    const std::string theirs(other.whole);
    return pick(std::array{changed, theirs, mine + theirs}, random);
  }
  if (field.is(protozero::pbf_wire_type::varint)) {
    writer.add_int64(field.reader.tag(), pick(telling_integers, random));
  } else if (field.is(protozero::pbf_wire_type::length_delimited)) {
    writer.add_bytes(field.reader.tag(),
                     mutate_protobuf(std::string(field.bytes()), other.bytes(), random));
  } else {
    using Limits = std::numeric_limits<float>;
    constexpr std::array floats{0.0F, -1.0F, Limits::max(), Limits::min(), Limits::quiet_NaN()};
    writer.add_float(field.reader.tag(), pick(floats, random));
  }
  return changed;
}

}  // namespace

std::string mutate_text(std::string input, std::string_view donor, Random& random) {
  const auto replace = [&](std::string_view part, std::string_view by) {
    return input.replace(part.data() - input.data(), part.size(), by);
  };
  switch (random() % 6) {
    case 0:
    case 1:
      return replace(pick_number(input, random), std::to_string(pick(telling_integers, random)));
    case 2:
      return replace(pick_item(input, ":[(", random), pick(telling_values, random));
    case 3:
      return replace(pick_item(input, ":[(", random), pick_item(donor, ":[(", random));
    case 4:
      return replace(pick_item(input, "{,", random), pick_item(donor, "{,", random));
    default:
      return replace(pick_item(input, "{,", random).substr(0, 0),
                     fmt::format("{},", pick_item(donor, "{,", random)));
  }
}

std::string mutate_protobuf(std::string input, std::string_view donor, Random& random) {
  const std::vector<Field> fields = fields_of(input);
  if (fields.empty()) {
    // Raw values, or else a name.
    constexpr size_t width = sizeof(int64_t);
    if (input.empty() || input.size() % width != 0) {
      return std::string(donor);
    }
    const auto* bytes = reinterpret_cast<const char*>(&pick(telling_integers, random));
    return input.replace(random() % input.size() / width * width, width, bytes, width);
  }
  // The larger a field, the more there is in it to change.
  const char* place = &pick(input, random);
  const Field& field =
      *std::ranges::find_if(fields, [&](const Field& one) { return place <= &one.whole.back(); });
  return input.replace(field.whole.data() - input.data(), field.whole.size(),
                       mutate_field(field, counterpart(field, donor, random), random));
}

}  // namespace burro::fuzz
