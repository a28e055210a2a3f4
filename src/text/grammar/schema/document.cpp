#include "text/grammar/schema/document.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.hpp"
#include "base/escapes.hpp"
#include "text/grammar/schema/constraints.hpp"

namespace burro::grammar {
namespace {

constexpr int max_indirections = 128;
constexpr int64_t max_steps = 2'000'000;
constexpr size_t max_unindexed_members = 16;

std::optional<std::string> path_to(const Json& place, const Json& from) {
  if (&place == &from) {
    return "";
  }
  if (from.is_structured()) {
    for (const auto& item : from.items()) {
      if (const std::optional<std::string> rest = path_to(place, item.value())) {
        return "/" + item.key() + *rest;
      }
    }
  }
  return std::nullopt;
}

std::optional<size_t> parse_digits(std::string_view text, int base) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

// One step of a JSON pointer inside a URI.
std::string unescaped(std::string_view step) {
  std::string key;
  while (!step.empty()) {
    const auto code =
        step[0] == '%' && step.size() > 2 ? parse_digits(step.substr(1, 2), 16) : std::nullopt;
    if (code) {
      key += static_cast<char>(*code);
      step.remove_prefix(3);
    } else if (step.starts_with("~0") || step.starts_with("~1")) {
      key += step[1] == '0' ? '~' : '/';
      step.remove_prefix(2);
    } else {
      key += step[0];
      step.remove_prefix(1);
    }
  }
  return key;
}

template <class Element>
void add_once(std::vector<Element>& elements, const Element& element) {
  if (std::find(elements.begin(), elements.end(), element) == elements.end()) {
    elements.push_back(element);
  }
}

}  // namespace

std::vector<Alternative> SchemaDocument::alternatives(const Schemas& schemas) {
  Alternatives result(1);
  for (const Json* schema : schemas) {
    include(*schema, result, 0);
  }
  return result;
}

void SchemaDocument::include(const Json& schema, Alternatives& alternatives, int depth) {
  spend(1);
  if (depth > max_indirections) {
    reject(schema, fmt::format("it refers to itself, or through more than {} others, without a "
                               "property or an item in between",
                               max_indirections));
  }
  if (!schema.is_object()) {
    if (schema == false) {
      alternatives.clear();
    } else if (schema != true) {
      refuse(schema, "a schema must be an object, true or false");
    }
    return;
  }
  if (has_constraints(schema)) {
    for (Alternative& alternative : alternatives) {
      spend(1 + std::ssize(alternative.parts));
      add_once(alternative.parts, &schema);
    }
  }
  if (const Json* reference = member(&schema, "$ref")) {
    if (const Json* target = target_of(*reference)) {
      include(*target, alternatives, depth + 1);
    } else {
      refuse(*reference, "it must point into this schema, as \"#/$defs/Name\" would");
    }
  }
  if (const Json* list = list_in(schema, "allOf")) {
    for (const Json& part : *list) {
      include(part, alternatives, depth + 1);
    }
  }
  for (const std::string_view keyword : {"anyOf", "oneOf"}) {
    if (const Json* list = list_in(schema, keyword)) {
      branch(*list, keyword == "oneOf", alternatives, depth + 1);
    }
  }
}

void SchemaDocument::branch(const Json& list, bool is_exclusive, Alternatives& alternatives,
                            int depth) {
  const Alternatives before = std::exchange(alternatives, {});
  for (const Json& option : list) {
    Alternatives chosen = before;
    for (Alternative& alternative : chosen) {
      spend(1 + std::ssize(alternative.parts) + std::ssize(alternative.exclusive));
      if (is_exclusive && strictness_ == Strictness::strict) {
        add_once(alternative.exclusive, {&list, &option});
      }
    }
    include(option, chosen, depth);
    std::move(chosen.begin(), chosen.end(), std::back_inserter(alternatives));
  }
}

const Json* SchemaDocument::list_in(const Json& schema, std::string_view keyword) {
  const Json* list = member(&schema, keyword);
  if (list != nullptr && !list->is_array()) {
    refuse(*list, "it must be a list of schemas");
    return nullptr;
  }
  return list;
}

const Json* SchemaDocument::target_of(const Json& reference) {
  if (!reference.is_string()) {
    return nullptr;
  }
  std::string_view pointer = reference.get_ref<const std::string&>();
  if (pointer != "#" && !pointer.starts_with("#/")) {
    return nullptr;
  }
  pointer.remove_prefix(1);
  const Json* target = &root_;
  while (target != nullptr && !pointer.empty()) {
    const std::string_view step = pointer.substr(1, pointer.find('/', 1) - 1);
    pointer.remove_prefix(1 + step.size());
    const std::optional<size_t> index = target->is_array() ? parse_digits(step, 10) : std::nullopt;
    target =
        index && *index < target->size() ? &(*target)[*index] : member(target, unescaped(step));
  }
  return target;
}

const Json* SchemaDocument::member(const Json* object, std::string_view key) {
  if (object == nullptr || !object->is_object()) {
    return nullptr;
  }
  const auto& members = object->get_ref<const Json::object_t&>();
  if (members.size() <= max_unindexed_members) {
    const auto has_key = [&](const auto& entry) { return entry.first == key; };
    const auto found = std::find_if(members.begin(), members.end(), has_key);
    return found == members.end() ? nullptr : &found->second;
  }
  auto& index = indexes_[object];
  if (index.empty()) {
    for (const auto& [name, value] : members) {
      index.emplace(name, &value);
    }
  }
  const auto found = index.find(key);
  return found == index.end() ? nullptr : found->second;
}

void SchemaDocument::reject(const Json& place, std::string_view reason) const {
  fail("{}: #{}: {}", origin_, on_one_line(path_to(place, root_).value_or("")), reason);
}

void SchemaDocument::refuse(const Json& place, std::string_view reason) const {
  if (strictness_ == Strictness::strict) {
    reject(place, reason);
  }
}

void SchemaDocument::spend(int64_t steps) {
  steps_ += steps;
  if (steps_ > max_steps) {
    reject(root_, fmt::format("the schema is too complex for the limit of {} steps; combine fewer "
                              "branches and patterns",
                              max_steps));
  }
}

}  // namespace burro::grammar
