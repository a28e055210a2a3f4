#include "cli/answering/conversation.hpp"

#include <utility>

#include "api/requests/choice.hpp"
#include "base/log.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {
namespace {

double per_second(int64_t count, double seconds) {
  return count > 0 ? count / seconds : 0;
}

// The answer goes to standard output, and any reasoning before it to standard error.
class Printer final : public Choice {
 public:
  explicit Printer(const std::atomic<bool>* cancel) : cancel_(cancel) {}

  bool is_cancelled() const override { return cancel_ != nullptr && *cancel_; }

  void on_reply(const ReplyEvent& event) override {
    Choice::on_reply(event);
    if (event.kind == ReplyEvent::Kind::reasoning) {
      is_reasoning_ = true;
      print_aside(event.text);
    } else {
      end_reasoning();
      print(event.text);
    }
  }

  void end_reasoning() {
    if (std::exchange(is_reasoning_, false)) {
      print_aside("\n\n");
    }
  }

 private:
  const std::atomic<bool>* cancel_;
  bool is_reasoning_ = false;
};

}  // namespace

Conversation::Conversation(Answerer& answerer) : answerer_(answerer) {
  answerer.scheduler();
}

Request Conversation::request_for(const std::string& text) const {
  Completion completion = answerer_.default_completion();
  completion.input = answerer_.input_for(messages_, text);
  Request request = std::move(answerer_.requests_for(completion).front());
  answerer_.model().fit_cache_to(context_needed_by({&request, 1}));
  answerer_.engine().check_fits("the prompt", std::ssize(request.prompt));
  return request;
}

void Conversation::answer(const std::string& text, Request request,
                          const std::atomic<bool>* cancel) {
  log::debug("sampling: {}", to_string(request.settings.sampling));
  const auto printer = std::make_shared<Printer>(cancel);
  request.listener = printer;
  answerer_.scheduler().submit({std::move(request)});
  answerer_.scheduler().finish_all();
  printer->end_reasoning();
  const GenerationResult& result = *printer->result;
  if (result.failure) {
    std::rethrow_exception(result.failure);
  }
  if (!printer->content.ends_with('\n')) {
    print("\n");
  }
  report(result);
  if (result.generated_tokens > 0) {
    messages_.push_back({"user", text});
    messages_.push_back({"assistant", printer->content});
  }
}

void Conversation::report(const GenerationResult& result) const {
  if (result.reason == StopReason::context_full) {
    log::warn("the answer is cut off: the context holds {}", answerer_.engine().describe_context());
  }
  log::debug("prompt: {} tokens reused, {} computed at {:.1f} tokens/s", result.reused_tokens,
             result.computed_tokens, per_second(result.computed_tokens, result.prompt_seconds));
  log::debug("answer: {} tokens at {:.1f} tokens/s; {}", result.generated_tokens,
             per_second(result.generated_tokens - 1, result.decode_seconds),
             to_string(result.reason));
  log::debug("drafts: {} of {} tokens were right", result.accepted_tokens, result.drafted_tokens);
}

}  // namespace burro::cli
