#include "text/template/jinja/methods.hpp"

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/objects.hpp"

namespace burro::jinja {
namespace {

// Stands for the methods that change their subject, which the sandbox hides.
Value mutator(const Value& /*subject*/, const Arguments& /*arguments*/) {
  return Undefined();
}

Value copy(const Value& subject) {
  return subject;
}

Value get(const Value& subject, const Arguments& arguments) {
  const auto [key, fallback] = arguments.bind({{"key"}, {"default", None()}});
  const Value* found = subject.dict().find(key);
  return found != nullptr ? *found : fallback;
}

Value keys(const Value& subject) {
  return items_of(subject).as(Sequence::Kind::dict_keys);
}

Value values(const Value& subject) {
  SequenceBuilder result;
  for (const Dict::Entry& entry : subject.dict().entries()) {
    result.append(entry.second);
  }
  return result.finish(Sequence::Kind::dict_values);
}

Value items(const Value& subject) {
  return pairs_of(subject.dict()).as(Sequence::Kind::dict_items);
}

Value count_item(const Value& subject, const Value& wanted) {
  const Sequence list = items_of(subject);
  return std::count_if(list.begin(), list.end(),
                       [&](const Value& item) { return equal(item, wanted); });
}

Value index_of_item(const Value& subject, const Value& wanted) {
  const Sequence list = items_of(subject);
  const Value* found = std::find_if(list.begin(), list.end(),
                                    [&](const Value& item) { return equal(item, wanted); });
  if (found == list.end()) {
    fail("the item is not in the list");
  }
  return found - list.begin();
}

constexpr NamedBuiltin dict_methods[] = {
    {"get", get},
    {"items", without_arguments<items>},
    {"keys", without_arguments<keys>},
    {"values", without_arguments<values>},
    {"copy", without_arguments<copy>},
    {"clear", mutator},
    {"pop", mutator},
    {"popitem", mutator},
    {"setdefault", mutator},
    {"update", mutator},
};

constexpr NamedBuiltin list_methods[] = {
    {"count", with_one_argument<count_item>},
    {"index", with_one_argument<index_of_item>},
    {"copy", without_arguments<copy>},
};

Builtin find_unbound_method(const Value& value, std::string_view name) {
  if (value.is<Dict>()) {
    return find_builtin(dict_methods, name);
  }
  if (const auto* sequence = value.get_if<Sequence>()) {
    return sequence->is_dict_view() ? nullptr : find_builtin(list_methods, name);
  }
  return value.is<Text>() ? find_string_method(name) : nullptr;
}

}  // namespace

std::optional<Value> find_method(const Value& value, const Text& name) {
  const Builtin method = find_unbound_method(value, name.view());
  if (method == nullptr) {
    return std::nullopt;
  }
  if (method == mutator) {
    return Undefined{name};
  }
  return make_function([=](const Arguments& arguments) { return method(value, arguments); },
                       value.depth());
}

}  // namespace burro::jinja
