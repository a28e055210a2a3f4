#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/filters.hpp"
#include "text/template/jinja/numbers.hpp"
#include "text/template/jinja/objects.hpp"
#include "text/template/jinja/printing.hpp"
#include "text/template/jinja/strings.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

// The `attribute` argument of filters: a path such as "function.name" or "0", or None for the
// item itself.
class Path {
 public:
  explicit Path(const Value& attribute, Value fallback = None()) : fallback_(std::move(fallback)) {
    if (const auto* text = attribute.get_if<Text>()) {
      SequenceBuilder keys;
      for (const Value& part : split(*text, ".", -1, Side::left)) {
        const std::optional<int64_t> index = parse_integer(part.text().view(), 10);
        keys.append(index && *index >= 0 ? *index : part);
      }
      keys_ = keys.finish();
    } else if (!attribute.is<None>()) {
      keys_ = Sequence({attribute}, Sequence::Kind::list);
    }
  }

  Value follow(Value item) const {
    for (const Value& key : keys_) {
      Budget::spend();
      item = get_item(item, key);
      if (item.is<Undefined>() && !fallback_.is<None>()) {
        item = fallback_;
      }
    }
    return item;
  }

  // What sorting compares.
  Value key_of(const Value& item, const Value& case_sensitive) const {
    const Value key = follow(item);
    return key.is<Text>() && !case_sensitive.is_true() ? to_lower_case(key.text()) : key;
  }

  Sequence keys_of(const Sequence& items, const Value& case_sensitive) const {
    SequenceBuilder keys;
    for (const Value& item : items) {
      keys.append(key_of(item, case_sensitive));
    }
    return keys.finish();
  }

 private:
  Sequence keys_;
  Value fallback_;
};

Builtin require_builtin(Builtin (*find)(std::string_view), const Value& name) {
  const Builtin builtin = find(name.text().view());
  if (builtin == nullptr) {
    fail("there is no filter or test named '{}'", name.text().view());
  }
  return builtin;
}

Value first(const Value& subject) {
  auto* generator = subject.object_if<Generator>();
  return get_item(generator != nullptr ? generator->take(1) : items_of(subject), 0);
}

Value last(const Value& subject) {
  if (subject.object_if<Generator>() != nullptr) {
    subject.fail_expecting("a list");
  }
  return get_item(items_of(subject), -1);
}

Value reverse(const Value& subject) {
  const Value reversed =
      get_slice(subject.is<Text>() ? subject : items_of(subject), None(), None(), -1);
  const bool is_lazy = !subject.is<Text>() && subject.object_if<Generator>() == nullptr;
  return is_lazy ? make_generator(items_of(reversed)) : reversed;
}

Value pairs(const Value& subject) {
  return make_generator(subject.is<Undefined>() ? Sequence() : pairs_of(subject.dict()));
}

Value join(const Value& subject, const Arguments& arguments) {
  const auto [separator, attribute] = arguments.bind({{"d", ""}, {"attribute", None()}});
  const Path path(attribute);
  const Sequence items = items_of(subject);
  TextBuilder result;
  for (const Value& item : items) {
    result.append(&item != items.begin() ? to_text(separator) : Text());
    result.append(to_text(path.follow(item)));
  }
  return result.finish();
}

Value sum(const Value& subject, const Arguments& arguments) {
  auto [attribute, total] = arguments.bind({{"attribute", None()}, {"start", 0}});
  const Path path(attribute);
  for (const Value& item : items_of(subject)) {
    Budget::spend();
    total = add(total, path.follow(item));
  }
  return total;
}

// `map` and `select` take none, like every false value, for an empty list.
Sequence items_if_any(const Value& subject) {
  return subject.is_true() ? items_of(subject) : Sequence();
}

Value map(const Value& subject, const Arguments& arguments) {
  const Budget::Level level;  // the filter to apply may be `map` again
  if (arguments.positional.empty()) {
    const auto [attribute, fallback] = arguments.bind({{"attribute"}, {"default", None()}});
    return make_generator(Path(attribute, fallback).keys_of(items_if_any(subject), true));
  }
  const Arguments rest = arguments.without_first(1);
  SequenceBuilder result;
  for (const Value& item : items_if_any(subject)) {
    result.append(require_builtin(find_filter, arguments.positional[0])(item, rest));
  }
  return make_generator(result.finish());
}

template <bool Keep, bool ByAttribute>
Value select(const Value& subject, const Arguments& arguments) {
  const std::vector<Value>& given = arguments.positional;
  if (ByAttribute && given.empty()) {
    fail("the name of the attribute to test is missing");
  }
  const Path path(ByAttribute ? given[0] : None());
  const size_t test_at = ByAttribute ? 1 : 0;
  const Sequence items = items_if_any(subject);
  const bool has_test = given.size() > test_at && !items.empty();
  const Builtin test = has_test ? require_builtin(find_test, given[test_at]) : nullptr;
  const Arguments rest = has_test ? arguments.without_first(test_at + 1) : Arguments();
  SequenceBuilder result;
  for (const Value& item : items) {
    Budget::spend();
    const Value tested = path.follow(item);
    if ((has_test ? test(tested, rest) : tested).is_true() == Keep) {
      result.append(item);
    }
  }
  return make_generator(result.finish());
}

Value sort(const Value& subject, const Arguments& arguments) {
  const auto [reversed, case_sensitive, attribute] =
      arguments.bind({{"reverse", false}, {"case_sensitive", false}, {"attribute", None()}});
  const Sequence attributes = attribute.is<Text>() ? split(attribute.text(), ",", -1, Side::left)
                                                   : Sequence({attribute}, Sequence::Kind::list);
  const Sequence items = items_of(subject);
  SequenceBuilder keys;
  for (const Value& item : items) {
    SequenceBuilder key;
    for (const Value& part : attributes) {
      key.append(Path(part).key_of(item, case_sensitive));
    }
    keys.append(key.finish());
  }
  return sorted_by(items, keys.finish(), reversed.is_true());
}

Value sort_dict(const Value& subject, const Arguments& arguments) {
  const auto [case_sensitive, by, reversed] =
      arguments.bind({{"case_sensitive", false}, {"by", "key"}, {"reverse", false}});
  if (!equal(by, "key") && !equal(by, "value")) {
    fail("dictsort sorts by 'key' or by 'value'");
  }
  const Sequence items = pairs_of(subject.dict());
  const Path path(equal(by, "key") ? 0 : 1);
  return sorted_by(items, path.keys_of(items, case_sensitive), reversed.is_true());
}

template <bool Largest>
Value extreme(const Value& subject, const Arguments& arguments) {
  const auto [case_sensitive, attribute] =
      arguments.bind({{"case_sensitive", false}, {"attribute", None()}});
  const Sequence items = items_of(subject);
  const Sequence keys = Path(attribute).keys_of(items, case_sensitive);
  const Value* best = Largest ? std::max_element(keys.begin(), keys.end(), less)
                              : std::min_element(keys.begin(), keys.end(), less);
  return get_item(items, best - keys.begin());
}

Value unique(const Value& subject, const Arguments& arguments) {
  const auto [case_sensitive, attribute] =
      arguments.bind({{"case_sensitive", false}, {"attribute", None()}});
  const Path path(attribute);
  DictBuilder seen;
  SequenceBuilder result;
  for (const Value& item : items_of(subject)) {
    if (seen.set(path.key_of(item, case_sensitive), None())) {
      result.append(item);
    }
  }
  return make_generator(result.finish());
}

Value batch(const Value& subject, const Arguments& arguments) {
  const auto [count, fill] = arguments.bind({{"linecount"}, {"fill_with", None()}});
  if (count.integer() < 1) {
    fail("a batch must hold at least one item");
  }
  const size_t size = count.integer();
  const Sequence items = items_of(subject);
  SequenceBuilder batches;
  for (size_t start = 0; start < items.size(); start += size) {
    const Sequence part = items.part(start, std::min(start + size, items.size()));
    const size_t missing = fill.is<None>() ? 0 : size - part.size();
    batches.append(add(part, multiply(Sequence({fill}, Sequence::Kind::list), missing)));
  }
  return make_generator(batches.finish());
}

constexpr NamedBuiltin sequence_filters[] = {
    {"batch", batch},
    {"count", without_arguments<length_of>},
    {"dictsort", sort_dict},
    {"first", without_arguments<first>},
    {"items", without_arguments<pairs>},
    {"join", join},
    {"last", without_arguments<last>},
    {"length", without_arguments<length_of>},
    {"list", without_arguments<items_of>},
    {"map", map},
    {"max", extreme<true>},
    {"min", extreme<false>},
    {"reject", select<false, false>},
    {"rejectattr", select<false, true>},
    {"reverse", without_arguments<reverse>},
    {"select", select<true, false>},
    {"selectattr", select<true, true>},
    {"sort", sort},
    {"sum", sum},
    {"unique", unique},
};

}  // namespace

Builtin find_sequence_filter(std::string_view name) {
  return find_builtin(sequence_filters, name);
}

}  // namespace burro::jinja
