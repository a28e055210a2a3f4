#include "formats/json.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text_file.hpp"

namespace burro {
namespace {

using Json = nlohmann::ordered_json;

[[noreturn]] void reject(std::string_view origin, std::string_view text_so_far,
                         std::string_view reason) {
  const int64_t line = 1 + std::count(text_so_far.begin(), text_so_far.end(), '\n');
  fail("{} is not valid JSON: line {}: {}", origin, line, reason);
}

struct BareWord {
  std::string_view spelling;
  std::optional<double> number;
};

constexpr std::array<BareWord, 4> bare_words{{
    {"null", std::nullopt},
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
}};

constexpr const char* wrapper_key = "__float__";

// Standard JSON in which each of Python's bare words has become a null.
struct StandardText {
  std::string text;
  std::deque<std::optional<double>> meanings_of_nulls;
};

// The length of the string that starts `text`, with its quotes.
size_t string_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

StandardText standardize(std::string_view text, std::string_view origin) {
  StandardText standard;
  standard.text.reserve(text.size());
  int64_t depth = 0;
  while (!text.empty()) {
    const char first = text.front();
    depth += (first == '[' || first == '{') - (first == ']' || first == '}');
    if (depth > max_json_depth) {
      reject(origin, standard.text, fmt::format("nested deeper than {} levels", max_json_depth));
    }
    if (first == '\0') {
      reject(origin, standard.text, "a zero byte; save the file as UTF-8");
    }
    const auto is_next = [&](const BareWord& word) { return text.starts_with(word.spelling); };
    const auto word = std::find_if(bare_words.begin(), bare_words.end(), is_next);
    if (word != bare_words.end()) {
      standard.text += "null";
      standard.meanings_of_nulls.push_back(word->number);
      text.remove_prefix(word->spelling.size());
    } else {
      const size_t length = first == '"' ? string_length(text) : 1;
      standard.text += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return standard;
}

// The library's message without its preamble and the offending text, which may be huge or binary.
std::string reason_in(std::string message, const std::string& last_token) {
  const std::string quotation = fmt::format("; last read: '{}'", last_token);
  if (const size_t start = message.find(quotation); start != std::string::npos) {
    message.erase(start, quotation.size());
  }
  const size_t dash = message.find(" - ");
  return dash == std::string::npos ? "a number is out of range" : message.substr(dash + 3);
}

// Receives the parser's events. The library's own builder searches an ordered object from its
// start for every key, which takes minutes on a vocabulary.
class Builder final : public Json::json_sax_t {
 public:
  Builder(StandardText& standard, std::string_view origin)
      : standard_(standard), origin_(origin), open_(1) {}

  Json take_result() { return std::move(open_.front().values.front()); }

  bool null() override {
    const std::optional<double> number = standard_.meanings_of_nulls.front();
    standard_.meanings_of_nulls.pop_front();
    return number ? add(*number) : add(nullptr);
  }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_array(size_t /*size*/) override { return open(); }
  bool end_array() override { return add(close().values); }

  bool start_object(size_t /*size*/) override { return open(); }
  bool key(std::string& name) override {
    open_.back().keys.push_back(name);
    return true;
  }
  bool end_object() override { return add(to_object(close())); }

  bool parse_error(size_t bytes_read, const std::string& last_token,
                   const Json::exception& error) override {
    const std::string_view text = standard_.text;
    std::string reason = reason_in(error.what(), last_token);
    if (!reason.starts_with("invalid string")) {
      reason = common_json_mistake(text.substr(0, bytes_read)).value_or(reason);
    }
    reject(origin_, text.substr(0, bytes_read - 1), reason);
  }

 private:
  struct Container {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  static Json to_object(Container members) {
    Json::object_t object;
    object.reserve(members.keys.size());
    std::map<std::string_view, Json*> slots;
    for (size_t index = 0; index < members.keys.size(); ++index) {
      Json*& slot = slots[members.keys[index]];
      if (slot == nullptr) {
        slot = &object.emplace_back(members.keys[index], nullptr).second;
      }
      *slot = std::move(members.values[index]);
    }
    return object;
  }

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool open() {
    open_.emplace_back();
    return true;
  }

  Container close() {
    Container innermost = std::move(open_.back());
    open_.pop_back();
    return innermost;
  }

  StandardText& standard_;
  std::string_view origin_;
  std::vector<Container> open_;  // the outermost holds the result
};

bool fits_int64(const Json& value) {
  if (value.is_number_unsigned()) {
    return value.get<uint64_t>() <= std::numeric_limits<int64_t>::max();
  }
  return value.is_number_integer();
}

template <class Element>
std::vector<Element> to_list(const Json& array) {
  std::vector<Element> list;
  for (const Json& element : array) {
    const Json plain = element.is_boolean() ? Json(int{element.get<bool>()}) : element;
    list.push_back(plain.get<Element>());
  }
  return list;
}

// Empty for nulls, objects and mixed arrays.
std::optional<MetadataValue> to_setting(const Json& value) {
  const auto is_list_of = [&](auto is_wanted) {
    return value.is_array() && std::all_of(value.begin(), value.end(), is_wanted);
  };
  if (value.is_boolean()) {
    return value.get<bool>();
  }
  if (value.is_number()) {
    return fits_int64(value) ? MetadataValue(value.get<int64_t>()) : value.get<double>();
  }
  if (value.is_string()) {
    return value.get<std::string>();
  }
  if (is_list_of(fits_int64) || is_list_of(std::mem_fn(&Json::is_boolean))) {
    return to_list<int64_t>(value);
  }
  if (is_list_of(std::mem_fn(&Json::is_number))) {
    return to_list<double>(value);
  }
  if (is_list_of(std::mem_fn(&Json::is_string))) {
    return to_list<std::string>(value);
  }
  return std::nullopt;
}

// transformers writes a number that standard JSON lacks as {"__float__": "Infinity"}.
void unwrap_numbers(Json& value) {
  if (!value.is_structured()) {
    return;
  }
  for (const BareWord& word : bare_words) {
    if (word.number && value.size() == 1 && value.contains(wrapper_key) &&
        value.front() == std::string(word.spelling)) {
      value = *word.number;
      return;
    }
  }
  std::for_each(value.begin(), value.end(), unwrap_numbers);
}

// `key` grows and shrinks in place, and ends as it began.
void flatten(const Json& container, std::string& key, Metadata& settings) {
  const size_t prefix_length = key.size();
  for (const auto& member : container.items()) {
    key += member.key();
    if (std::optional<MetadataValue> setting = to_setting(member.value())) {
      settings.set(key, std::move(*setting));
    } else if (member.value().is_structured()) {
      key += '.';
      flatten(member.value(), key, settings);
    }
    key.resize(prefix_length);
  }
}

}  // namespace

std::optional<std::string> common_json_mistake(std::string_view text) {
  if (text.ends_with('/') || text.ends_with('#')) {
    return "remove the comment";
  }
  if (text.ends_with('`')) {
    return "remove the code fence";
  }
  if (text.ends_with('}') || text.ends_with(']')) {
    const std::string_view before = text.substr(0, text.size() - 1);
    if (before.substr(0, before.find_last_not_of(" \t\r\n") + 1).ends_with(',')) {
      return fmt::format("remove the comma before '{}'", text.back());
    }
  }
  return std::nullopt;
}

Json parse_json(std::string_view text, std::string_view origin) {
  if (text.empty()) {
    fail("{} is empty, but should hold JSON", origin);
  }
  StandardText standard = standardize(text, origin);
  Builder builder(standard, origin);
  Json::sax_parse(standard.text, &builder);
  return builder.take_result();
}

Json read_json(const std::filesystem::path& path) {
  return parse_json(read_text(path), path.string());
}

Metadata read_json_metadata(const std::filesystem::path& path) {
  Json document = read_json(path);
  unwrap_numbers(document);
  if (!document.is_object()) {
    fail("{} must hold a JSON object, but holds a JSON {}", path.string(), document.type_name());
  }
  Metadata settings(path.string());
  std::string key;
  flatten(document, key, settings);
  return settings;
}

}  // namespace burro
