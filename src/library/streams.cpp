#include <deque>
#include <nlohmann/json.hpp>

#include "api/requests/choice.hpp"
#include "api/requests/completion_json.hpp"
#include "errors.hpp"
#include "formats/json.hpp"
#include "models.hpp"

using namespace burro;
using namespace burro::library;

namespace {

constexpr std::chrono::milliseconds long_wait = std::chrono::minutes(1);

Generation start(const LoadedModel& model, const char* request) {
  ServedModel& served = *model.served();
  const Prompter& prompter = served.prompter();
  Completion completion = served.default_completion();
  read_completion(parse_json(request, "the request"), completion);
  return model.service().generate(model.served(), prompter.requests_for(completion), keep_waiting);
}

burro_event_kind kind_of(const ReplyEvent& reply) {
  constexpr std::array kinds{BURRO_REASONING, BURRO_TEXT, BURRO_TOOL_NAME, BURRO_TOOL_ARGUMENTS};
  return kinds[static_cast<size_t>(reply.kind)];
}

bool is_told(const GenerationEvent& event) {
  const auto* report = std::get_if<TokenReport>(&event.what);
  return report != nullptr ? report->log_probability && !report->is_prompt
                           : !std::holds_alternative<PromptProgress>(event.what);
}

}  // namespace

struct burro_stream {
 public:
  burro_stream(std::shared_ptr<LoadedModel> model, const char* request)
      : model_(std::move(model)),
        generation_(start(*model_, request)),
        choices_(generation_.choices()) {}

  void cancel() { generation_.cancel(); }

  bool wait(std::chrono::milliseconds time) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline = Clock::now() + time;
    for (auto left = time; !is_ready() && left.count() >= 0;) {
      std::ranges::copy_if(generation_.take_events(left), std::back_inserter(pending_), is_told);
      left = std::chrono::floor<std::chrono::milliseconds>(deadline - Clock::now());
    }
    return is_ready();
  }

  const burro_event* next() {
    while (!wait(long_wait)) {
    }
    if (pending_.empty()) {
      return nullptr;
    }
    const GenerationEvent event = std::move(pending_.front());
    pending_.pop_front();
    event.tell(choices_[event.choice]);
    event_ = {.choice = event.choice};
    std::visit([this](const auto& what) { describe(what); }, event.what);
    event_.text = {text_.c_str(), text_.size()};
    return &event_;
  }

 private:
  bool is_ready() const { return !pending_.empty() || generation_.is_finished(); }

  void describe(const PromptProgress& /*never_told*/) {}

  void describe(const ReplyEvent& reply) {
    event_.kind = kind_of(reply);
    text_ = reply.text;
  }

  void describe(const TokenReport& report) {
    alternatives_.clear();
    for (const TokenChance& chance : report.alternatives) {
      alternatives_.push_back({chance.token, chance.log_probability});
    }
    event_.kind = BURRO_TOKEN;
    event_.chosen = {report.token, *report.log_probability};
    event_.alternatives = alternatives_.data();
    event_.alternative_count = alternatives_.size();
    text_ = model_->served()->tokenizer().bytes(report.token);
  }

  void describe(const GenerationResult& result) {
    if (result.failure) {
      std::rethrow_exception(result.failure);
    }
    event_.kind = BURRO_END;
    event_.prompt_tokens = generation_.prompt_tokens(event_.choice);
    event_.cached_tokens = result.reused_tokens;
    event_.generated_tokens = result.generated_tokens;
    text_ = result.reason == StopReason::cancelled ? "cancelled"
                                                   : choices_[event_.choice].finish_reason();
  }

  std::shared_ptr<LoadedModel> model_;
  Generation generation_;
  std::vector<Choice> choices_;
  std::deque<GenerationEvent> pending_;

  // The latest event, and what it points to.
  burro_event event_{};
  std::string text_;
  std::vector<burro_chance> alternatives_;
};

burro_stream* burro_generate(burro_model* model, const char* request) {
  return guarded([&] {
    return new burro_stream(required(model, "the model")->loaded, required(request, "the request"));
  });
}

int burro_stream_next(burro_stream* stream, const burro_event** event) {
  return guarded([&] {
    const burro_event*& place = *required(event, "the place for the event");
    place = required(stream, "the stream")->next();
    return place != nullptr ? 1 : 0;
  });
}

int burro_stream_wait(burro_stream* stream, int milliseconds) {
  return guarded([&] {
    return required(stream, "the stream")->wait(std::chrono::milliseconds(milliseconds)) ? 1 : 0;
  });
}

void burro_stream_cancel(burro_stream* stream) {
  if (stream != nullptr) {
    stream->cancel();
  }
}

void burro_stream_free(burro_stream* stream) {
  delete stream;
}
