#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "engine/scheduling/request.hpp"

namespace burro {

struct PromptProgress {
  int64_t done;
  int64_t total;
};

// A token's report comes before its text. A choice's result is its last event.
struct GenerationEvent {
  int choice;
  std::variant<PromptProgress, TokenReport, ReplyEvent, GenerationResult> what;

  // Passes it on, to a Choice for instance.
  void tell(Listener& listener) const;
};

// The events of some requests, carried to another thread. Destroying it cancels them.
class Generation {
 public:
  // Becomes the listener of each, numbering them in their order.
  explicit Generation(std::vector<Request>& requests);
  Generation(Generation&&) = default;
  Generation& operator=(Generation&&) = delete;
  ~Generation();

  // From any thread. Each request still ends with its result.
  void cancel();

  int choices() const { return static_cast<int>(prompt_tokens_.size()); }
  int64_t prompt_tokens(int choice = 0) const { return prompt_tokens_[choice]; }

  // Whether every result has been taken.
  bool is_finished() const { return results_taken_ == choices(); }

  // All that have come, or none after `patience`.
  std::vector<GenerationEvent> take_events(std::chrono::milliseconds patience);

 private:
  struct Channel;
  class Sender;

  std::shared_ptr<Channel> channel_;
  std::vector<int64_t> prompt_tokens_;
  int results_taken_ = 0;
};

}  // namespace burro
