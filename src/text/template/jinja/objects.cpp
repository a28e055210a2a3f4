#include "text/template/jinja/objects.hpp"

#include "base/error.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

class Function : public Object {
 public:
  Function(std::function<Value(const Arguments&)> function, int inner_depth)
      : Object(inner_depth), function_(std::move(function)) {}

  std::string_view type_name() const override { return "function"; }
  bool is_callable() const override { return true; }
  Value call(const Arguments& arguments) override { return function_(arguments); }

 private:
  std::function<Value(const Arguments&)> function_;
};

}  // namespace

Value make_function(std::function<Value(const Arguments&)> function, int inner_depth) {
  return std::make_shared<Function>(std::move(function), inner_depth);
}

Sequence Generator::take(size_t count) {
  Sequence taken = items_.part(0, std::min(count, items_.size()));
  items_ = items_.part(taken.size(), items_.size());
  return taken;
}

void Namespace::print(TextBuilder& output) const {
  output.append("<Namespace ");
  print_entries(attributes_, output);
  output.append(">");
}

Value* Namespace::find(const Text& name) {
  const Value wanted = name;
  for (auto& [key, value] : attributes_) {
    if (equal(key, wanted)) {
      return &value;
    }
  }
  return nullptr;
}

std::optional<Value> Namespace::attribute(const Text& name) {
  const Value* value = find(name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

void Namespace::set(const Text& name, Value value) {
  if (name.view().starts_with('_')) {
    fail("the namespace attribute '{}' must not start with an underscore", name.view());
  }
  if (Value* slot = find(name)) {
    *slot = std::move(value);
    return;
  }
  memory_.add(sizeof(Dict::Entry));
  attributes_.emplace_back(name, std::move(value));
}

Namespaces::~Namespaces() {
  for (const auto& space : namespaces_) {
    space->attributes_.clear();
  }
}

Value Namespaces::make(const Dict& attributes) {
  const auto& space = namespaces_.emplace_back(std::make_shared<Namespace>());
  for (const auto& [name, value] : attributes.entries()) {
    space->set(name.text(), value);
  }
  return space;
}

}  // namespace burro::jinja
