#include "text/template/jinja/access.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/methods.hpp"
#include "text/template/jinja/objects.hpp"

namespace burro::jinja {
namespace {

const Sequence* indexable_sequence(const Value& value) {
  const auto* sequence = value.get_if<Sequence>();
  return sequence != nullptr && !sequence->is_dict_view() ? sequence : nullptr;
}

std::optional<Value> find_item(const Value& value, const Value& key) {
  if (const auto* dict = value.get_if<Dict>()) {
    const Value* found = is_hashable(key) ? dict->find(key) : nullptr;
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }
  const Sequence* sequence = indexable_sequence(value);
  if (!key.is_integer() || (sequence == nullptr && !value.is<Text>())) {
    return std::nullopt;
  }
  // An index before the start wraps around to a huge one.
  const size_t index = key.integer() + (key.integer() < 0 ? length_of(value) : 0);
  if (sequence != nullptr) {
    return index < sequence->size() ? std::optional((*sequence)[index]) : std::nullopt;
  }
  const Text& text = value.text();
  const size_t offset = text.offset_of(index);
  if (offset == text.size()) {
    return std::nullopt;
  }
  return text.part(offset, text.next_offset(offset));
}

Sequence characters_of(const Text& text) {
  SequenceBuilder characters;
  const Text plain = text.with_markup(false);
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    characters.append(plain.part(offset, text.next_offset(offset)));
  }
  return characters.finish();
}

struct Slice {
  int64_t start;
  int64_t stop;
  int64_t step;
};

Slice resolve_slice(int64_t length, const Value& start, const Value& stop, const Value& step) {
  const int64_t stride = step.is<None>() ? 1 : std::clamp(step.integer(), -length - 1, length + 1);
  if (stride == 0) {
    fail("the step of a slice cannot be zero");
  }
  const int64_t lowest = stride > 0 ? 0 : -1;
  const int64_t highest = lowest + length;
  const auto resolve = [&](const Value& bound, int64_t fallback) {
    if (bound.is<None>()) {
      return fallback;
    }
    return std::clamp(bound.integer() + (bound.integer() < 0 ? length : 0), lowest, highest);
  };
  return {resolve(start, stride > 0 ? lowest : highest),
          resolve(stop, stride > 0 ? highest : lowest), stride};
}

Sequence slice_sequence(const Sequence& sequence, const Slice& slice) {
  if (slice.step == 1) {
    return sequence.part(slice.start, slice.stop);
  }
  SequenceBuilder items;
  for (int64_t index = slice.start; slice.step > 0 ? index < slice.stop : index > slice.stop;
       index += slice.step) {
    items.append(sequence[index]);
  }
  return items.finish(sequence.kind());
}

Text slice_text(const Text& text, const Slice& slice) {
  if (slice.step == 1) {
    return text.part(text.offset_of(slice.start), text.offset_of(slice.stop));
  }
  TextBuilder result;
  for (const Value& character : slice_sequence(characters_of(text), slice)) {
    result.append(character.text());
  }
  return result.finish().with_markup(text.is_markup());
}

}  // namespace

std::optional<Value> find_attribute(const Value& value, const Text& name) {
  value.require_defined();
  Object* object = value.object_if();
  return object != nullptr ? object->attribute(name) : find_method(value, name);
}

Value get_attribute(const Value& value, const Value& name) {
  std::optional<Value> found = find_attribute(value, name.text());
  if (!found) {
    found = find_item(value, name);
  }
  return found ? std::move(*found) : Undefined{name.text()};
}

Value get_item(const Value& value, const Value& key) {
  value.require_defined();
  if (std::optional<Value> item = find_item(value, key)) {
    return std::move(*item);
  }
  if (!key.is<Text>()) {
    return Undefined();
  }
  return find_attribute(value, key.text()).value_or(Undefined{key.text()});
}

Value get_slice(const Value& value, const Value& start, const Value& stop, const Value& step) {
  const Sequence* sequence = indexable_sequence(value);
  if (sequence == nullptr && !value.is<Text>()) {
    value.fail_expecting("a string or a list to slice");
  }
  const Slice slice = resolve_slice(length_of(value), start, stop, step);
  if (sequence != nullptr) {
    return slice_sequence(*sequence, slice);
  }
  return slice_text(value.text(), slice);
}

bool is_iterable(const Value& value) {
  return value.is<Sequence>() || value.is<Text>() || value.is<Dict>() || value.is<Undefined>() ||
         value.object_if<Generator>() != nullptr;
}

Sequence items_of(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) {
    return sequence->as(Sequence::Kind::list);
  }
  if (const auto* text = value.get_if<Text>()) {
    return characters_of(*text);
  }
  if (auto* generator = value.object_if<Generator>()) {
    return generator->take();
  }
  if (const auto* dict = value.get_if<Dict>()) {
    SequenceBuilder keys;
    for (const Dict::Entry& entry : dict->entries()) {
      keys.append(entry.first);
    }
    return keys.finish();
  }
  if (!value.is<Undefined>()) {
    value.fail_expecting("something to loop over");
  }
  return {};
}

Sequence pairs_of(const Dict& dict) {
  SequenceBuilder pairs;
  for (const auto& [key, value] : dict.entries()) {
    pairs.append(Sequence({key, value}, Sequence::Kind::tuple));
  }
  return pairs.finish();
}

size_t length_of(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) {
    return sequence->size();
  }
  if (const auto* text = value.get_if<Text>()) {
    return text->length();
  }
  if (const auto* dict = value.get_if<Dict>()) {
    return dict->entries().size();
  }
  if (!value.is<Undefined>()) {
    value.fail_expecting("something with a length");
  }
  return 0;
}

}  // namespace burro::jinja
