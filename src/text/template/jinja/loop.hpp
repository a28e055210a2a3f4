#pragma once

#include <functional>
#include <vector>

#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// The position in a for loop, which templates know as `loop`.
class Loop : public Object, public std::enable_shared_from_this<Loop> {
 public:
  struct Hooks {
    // The loop's condition, if it has one. It runs as late as possible, since it may depend on
    // what earlier turns did.
    std::function<bool(const Value& item)> accepts;

    // Runs a recursive loop over other items, and returns its output.
    std::function<Value(const Value& items)> recurse;
  };

  // Cuts the loop's ties when it ends, as a namespace may keep `loop` beyond that.
  struct Closer {
    Loop& loop;
    ~Closer();
  };

  Loop(Sequence items, int level, Hooks hooks);

  // The next item, or null at the end.
  const Value* advance();

  std::string_view type_name() const override { return "loop"; }
  std::optional<Value> attribute(const Text& name) override;
  bool is_callable() const override { return true; }
  Value call(const Arguments& arguments) override;

 private:
  const Value* item_at(int64_t index);
  int64_t length();
  Value cycle(const Arguments& arguments) const;
  Value changed(const Arguments& arguments);

  Sequence items_;
  int level_;
  Hooks hooks_;
  int64_t index_ = -1;
  size_t tested_ = 0;
  std::vector<const Value*> accepted_;
  Value last_changed_;
  bool closed_ = false;
};

}  // namespace burro::jinja
