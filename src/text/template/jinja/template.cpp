#include "text/template/jinja/template.hpp"

#include "base/utf8.hpp"
#include "text/template/jinja/evaluator.hpp"
#include "text/template/jinja/parser.hpp"

namespace burro::jinja {
namespace {

// Templates choose their own error messages.
constexpr size_t max_message_bytes = 1000;

// About the size of the value as JSON.
int64_t size_in_bytes(const Value& value) {
  constexpr int64_t punctuation_bytes = 4;
  int64_t size = punctuation_bytes;
  if (const auto* text = value.get_if<Text>()) {
    size += text->size();
  } else if (const auto* sequence = value.get_if<Sequence>()) {
    for (const Value& item : *sequence) {
      size += size_in_bytes(item);
    }
  } else if (const auto* dict = value.get_if<Dict>()) {
    for (const auto& [key, item] : dict->entries()) {
      size += size_in_bytes(key) + size_in_bytes(item);
    }
  }
  return size;
}

std::string as_one_line(std::string_view message) {
  std::string line = utf8::repaired(message.substr(0, max_message_bytes));
  std::replace_if(
      line.begin(), line.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
  return message.size() > max_message_bytes ? line + "..." : line;
}

}  // namespace

Template::Template(std::string_view source, std::string origin) : origin_(std::move(origin)) {
  if (source.size() > max_source_bytes) {
    fail("{} is larger than the limit of {} MiB for a template", origin_, max_source_bytes >> 20);
  }
  if (!utf8::is_valid(source)) {
    fail("{} is not valid UTF-8", origin_);
  }
  try {
    syntax_ = Parser::parse(source);
  } catch (const LineError& error) {
    report(error);
  }
}

std::string Template::render(const Dict& variables) const {
  Budget budget(std::min(base_steps + steps_per_input_byte * size_in_bytes(variables), max_steps));
  try {
    return Evaluator::render(syntax_, variables);
  } catch (const LineError& error) {
    report(error);
  }
}

void Template::report(const LineError& error) const {
  fail("{}, line {}: {}", origin_, error.line(), as_one_line(error.what()));
}

}  // namespace burro::jinja
