#include "api/service/generation.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <new>
#include <utility>

namespace burro {

struct Generation::Channel {
  std::mutex mutex;
  std::condition_variable event_came;
  std::vector<GenerationEvent> events;
  std::atomic<bool> is_cancelled = false;
  std::atomic<bool> has_lost_a_result = false;
};

class Generation::Sender final : public Listener {
 public:
  Sender(std::shared_ptr<Channel> channel, int choice)
      : channel_(std::move(channel)), choice_(choice) {}
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  // A request that was accepted goes without a result only if there is no memory for one.
  ~Sender() override {
    if (!has_finished_) {
      channel_->has_lost_a_result = true;
    }
  }

  bool is_cancelled() const override { return channel_->is_cancelled; }
  void on_prompt_progress(int64_t done, int64_t total) override {
    send({choice_, PromptProgress{done, total}});
  }
  void on_token(const TokenReport& report) override { send({choice_, report}); }
  void on_reply(const ReplyEvent& event) override { send({choice_, event}); }
  void on_finish(const GenerationResult& result) override {
    send({choice_, result});
    has_finished_ = true;
  }

 private:
  void send(GenerationEvent event) {
    const std::lock_guard lock(channel_->mutex);
    channel_->events.push_back(std::move(event));
    channel_->event_came.notify_one();
  }

  std::shared_ptr<Channel> channel_;
  int choice_;
  bool has_finished_ = false;
};

void GenerationEvent::tell(Listener& listener) const {
  if (const auto* progress = std::get_if<PromptProgress>(&what)) {
    listener.on_prompt_progress(progress->done, progress->total);
  } else if (const auto* report = std::get_if<TokenReport>(&what)) {
    listener.on_token(*report);
  } else if (const auto* reply = std::get_if<ReplyEvent>(&what)) {
    listener.on_reply(*reply);
  } else {
    listener.on_finish(std::get<GenerationResult>(what));
  }
}

Generation::Generation(std::vector<Request>& requests) : channel_(std::make_shared<Channel>()) {
  for (Request& request : requests) {
    request.listener = std::make_shared<Sender>(channel_, choices());
    prompt_tokens_.push_back(std::ssize(request.prompt));
  }
}

Generation::~Generation() {
  cancel();
}

void Generation::cancel() {
  if (channel_) {
    channel_->is_cancelled = true;
  }
}

std::vector<GenerationEvent> Generation::take_events(std::chrono::milliseconds patience) {
  if (channel_->has_lost_a_result) {
    throw std::bad_alloc();
  }
  std::unique_lock lock(channel_->mutex);
  channel_->event_came.wait_for(lock, patience, [this] { return !channel_->events.empty(); });
  for (const GenerationEvent& event : channel_->events) {
    results_taken_ += std::holds_alternative<GenerationResult>(event.what) ? 1 : 0;
  }
  return std::exchange(channel_->events, {});
}

}  // namespace burro
