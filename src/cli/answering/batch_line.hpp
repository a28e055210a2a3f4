#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/requests/choice.hpp"
#include "cli/answering/answerer.hpp"

namespace burro::cli {

// One line of a batch, from its request to its result.
class BatchLine {
 public:
  // Submits the request. A bad one is finished at once, with its error as the result.
  BatchLine(Answerer& answerer, std::string_view text);

  bool is_finished() const;

  // Empty if it has not failed.
  std::string error() const;

  // A JSON object on one line.
  std::string result() const;

 private:
  void submit(std::string_view text);

  Answerer& answerer_;
  std::string id_field_;
  std::string id_;  // as JSON
  bool is_chat_ = false;
  int64_t prompt_tokens_ = 0;
  std::vector<std::shared_ptr<Choice>> choices_;
  std::string refusal_;
};

}  // namespace burro::cli
