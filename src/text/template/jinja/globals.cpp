#include "text/template/jinja/globals.hpp"

#include <chrono>
#include <ctime>

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

Value range(const Arguments& arguments) {
  auto [start, stop, step] = arguments.bind({{"start"}, {"stop", 0}, {"step", 1}});
  if (arguments.positional.size() == 1) {
    std::swap(start, stop);
  }
  const int64_t shortfall = subtract(start.integer(), stop.integer()).integer();
  const int64_t count = negate(floor_divide(shortfall, step.integer())).integer();
  if (count > max_range_items) {
    fail("a range is longer than the limit of {} items", max_range_items);
  }
  SequenceBuilder items;
  for (int64_t index = 0; index < count; ++index) {
    items.append(start.integer() + index * step.integer());
  }
  return items.finish(Sequence::Kind::range);
}

// From an optional dict or list of pairs, and named arguments.
Dict make_dict(const Arguments& arguments) {
  if (arguments.positional.size() > 1) {
    fail("expected at most one positional argument, not {}", arguments.positional.size());
  }
  DictBuilder dict;
  for (const Value& source : arguments.positional) {
    source.require_defined();
    for (const Value& item : source.is<Dict>() ? pairs_of(source.dict()) : items_of(source)) {
      const Sequence pair = items_of(item);
      if (pair.size() != 2) {
        fail("a dict is made from pairs, not from {} items", pair.size());
      }
      dict.set(pair[0], pair[1]);
    }
  }
  dict.set_all(arguments.named_as_dict());
  return dict.finish();
}

Value joiner(const Arguments& arguments) {
  const Value separator = arguments.bind({{"sep", ", "}})[0];
  auto next = [separator, used = false](const Arguments& own) mutable {
    own.expect_none();
    return std::exchange(used, true) ? separator : "";
  };
  return make_function(next, separator.depth());
}

Value raise_exception(const Arguments& arguments) {
  const auto [message] = arguments.bind({{"message"}});
  fail("{}", to_text(message).view());
}

// `directive` is such as "%d" or "%-d".
std::string format_time(const std::string& directive, const std::tm& time, int64_t microseconds) {
  if (directive == "%f") {
    return fmt::format("{:06}", microseconds);
  }
  if (directive == "%z" || directive == "%Z") {
    return {};  // Python's datetime.now() knows no time zone
  }
  std::array<char, 128> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), directive.c_str(), &time)};
}

Value strftime_now(const Arguments& arguments) {
  const auto [format] = arguments.bind({{"format"}});
  const auto now = std::chrono::system_clock::now();
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  const auto fraction = now.time_since_epoch() % std::chrono::seconds(1);
  std::tm time{};
  localtime_r(&seconds, &time);
  Budget::spend(format.text().size());
  TextBuilder result;
  for (std::string_view rest = format.text().view(); !rest.empty();) {
    size_t size = std::min(rest.find('%'), rest.size());
    if (size > 0) {
      result.append(rest.substr(0, size));
    } else {
      size = std::min(rest.find_first_not_of("_-^#EO0123456789", 1), rest.size() - 1) + 1;
      const std::string directive(rest.substr(0, size));
      result.append(format_time(directive, time, fraction / std::chrono::microseconds(1)));
    }
    rest.remove_prefix(size);
  }
  return result.finish();
}

}  // namespace

Dict make_globals(Namespaces& namespaces) {
  DictBuilder globals;
  globals.set("range", make_function(range));
  globals.set("dict", make_function(make_dict));
  globals.set("joiner", make_function(joiner));
  globals.set("raise_exception", make_function(raise_exception));
  globals.set("strftime_now", make_function(strftime_now));
  globals.set("namespace", make_function([&namespaces](const Arguments& arguments) {
                return namespaces.make(make_dict(arguments));
              }));
  return globals.finish();
}

}  // namespace burro::jinja
