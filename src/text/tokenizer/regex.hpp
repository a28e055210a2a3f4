#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"

namespace burro::tokenizer {

// A pattern of tokenizer.json, compiled. Any thread may use it.
class Regex {
 public:
  explicit Regex(std::string_view pattern);

  // Visits the matches and the stretches between them, which together are all of `text`, in order.
  // A match may be empty. A byte that is not UTF-8 counts as a control character.
  void partition(std::string_view text,
                 FunctionRef<void(std::string_view part, bool is_match)> visit) const;

 private:
  struct Program;
  std::shared_ptr<const Program> program_;
};

}  // namespace burro::tokenizer
