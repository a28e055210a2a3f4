#include <limits>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.hpp"
#include "formats/json.hpp"
#include "text/template/jinja/json.hpp"
#include "text/template/jinja/objects.hpp"

namespace burro::jinja {
namespace {

// Leaves a template room to wrap the values in lists of its own.
constexpr size_t max_json_depth = max_value_depth / 2;

// Builds values from the parser's events. nlohmann's own ordered objects take quadratic time.
class Reader : public nlohmann::json::json_sax_t {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  const Value& result() const { return result_; }

  bool null() override { return add(None()); }
  bool boolean(bool flag) override { return add(flag); }
  bool number_integer(int64_t number) override { return add(number); }
  bool string(std::string& text) override { return add(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool number_unsigned(uint64_t number) override {
    if (number > std::numeric_limits<int64_t>::max()) {
      return add(std::make_shared<WideInteger>(std::to_string(number)));
    }
    return add(number);
  }

  bool number_float(double number, const std::string& spelling) override {
    if (spelling.find_first_not_of("-0123456789") == std::string::npos) {
      return add(std::make_shared<WideInteger>(spelling));
    }
    return add(number);
  }

  bool start_array(size_t /*size*/) override { return open(SequenceBuilder()); }
  bool start_object(size_t /*size*/) override { return open(DictBuilder()); }
  bool end_array() override { return close<SequenceBuilder>(); }
  bool end_object() override { return close<DictBuilder>(); }

  bool key(std::string& text) override {
    containers_.back().key = text;
    return true;
  }

  bool parse_error(size_t bytes_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    // Without the library's error code in front and its quotation, of any length, behind.
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);
    message = message.substr(0, message.find("; last read"));
    const auto mistake = common_json_mistake(text_.substr(0, bytes_read));
    if (mistake && message.find("invalid string") == std::string_view::npos) {
      fail("{}: {}", message.substr(0, message.find(':')), *mistake);
    }
    fail("{}", message);
  }

 private:
  using Builder = std::variant<SequenceBuilder, DictBuilder>;

  struct Container {
    Builder builder;
    Value key;
  };

  bool add(Value value) {
    if (containers_.empty()) {
      result_ = std::move(value);
    } else if (auto* dict = std::get_if<DictBuilder>(&containers_.back().builder)) {
      dict->set(containers_.back().key, std::move(value));
    } else {
      std::get<SequenceBuilder>(containers_.back().builder).append(std::move(value));
    }
    return true;
  }

  bool open(Builder builder) {
    if (containers_.size() == max_json_depth) {
      fail("it nests deeper than the limit of {}", max_json_depth);
    }
    containers_.push_back({std::move(builder)});
    return true;
  }

  template <class OpenBuilder>
  bool close() {
    Value value = std::get<OpenBuilder>(containers_.back().builder).finish();
    containers_.pop_back();
    return add(std::move(value));
  }

  std::string_view text_;
  std::vector<Container> containers_;
  Value result_;
};

}  // namespace

Value parse_json(std::string_view text, std::string_view origin) {
  Reader reader(text);
  try {
    nlohmann::json::sax_parse(text, &reader);
  } catch (const Error& error) {
    fail("cannot read {} as JSON: {}", origin, error.what());
  }
  return reader.result();
}

}  // namespace burro::jinja
