#include "cluster/ring.hpp"

#include <utility>

#include "base/outage.hpp"

namespace burro::cluster {
namespace {

constexpr double heartbeat_seconds = 0.5;
constexpr double silence_seconds = 5;

// MPI can only be asked, so it is asked often while there is work, and seldom while there is none.
constexpr std::chrono::microseconds moving_interval(50);
constexpr std::chrono::microseconds working_interval(400);
constexpr std::chrono::microseconds idle_interval(20000);
constexpr double working_seconds = 5;

// The end of a rank ends the job, so it gives rank 0 the time to tell its clients.
constexpr std::chrono::seconds farewell(1);

}  // namespace

Ring::Ring(std::unique_ptr<Link> link)
    : link_(std::move(link)),
      rank_(link_->rank()),
      size_(link_->size()),
      thread_([this] { serve(); }) {}

Ring::~Ring() {
  std::unique_lock lock(mutex_);
  if (!failure_.empty() && rank_ > 0) {
    lock.unlock();
    std::this_thread::sleep_for(farewell);
    lock.lock();
  }
  is_ending_ = true;
  changed_.notify_all();
  lock.unlock();
  thread_.join();
  if (failure_.empty() && has_sent_stop_ && has_heard_stop_) {
    link_->close();
  }
}

void Ring::send(Bytes message) {
  const std::lock_guard lock(mutex_);
  outbox_.push_back(std::move(message));
  changed_.notify_all();
}

Bytes Ring::receive() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !inbox_.empty() || !failure_.empty(); });
  if (!failure_.empty()) {
    throw Outage(failure_);
  }
  Bytes message = std::move(inbox_.front());
  inbox_.pop_front();
  return message;
}

void Ring::fail_all(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  note_failure(cause);
}

void Ring::serve() {
  std::unique_lock lock(mutex_);
  while (!is_ending_ || (failure_.empty() && (!outbox_.empty() || link_->is_busy()))) {
    if (!move_messages()) {
      const bool is_working = since_work_.seconds() < working_seconds;
      changed_.wait_for(lock, link_->is_busy() && failure_.empty() ? moving_interval
                              : is_working                         ? working_interval
                                                                   : idle_interval);
    }
  }
}

// Returns whether a message came.
bool Ring::move_messages() {
  if (since_sent_.seconds() > heartbeat_seconds && !has_sent_stop_ && failure_.empty()) {
    link_->send(MessageWriter(Kind::heartbeat).take());
    since_sent_ = {};
  }
  for (; !outbox_.empty(); outbox_.pop_front()) {
    has_sent_stop_ = has_sent_stop_ || MessageReader(outbox_.front()).kind() == Kind::stop;
    link_->send(std::move(outbox_.front()));
    since_work_ = {};
  }
  if (std::optional<Bytes> message = link_->poll()) {
    take_in(std::move(*message));
    return true;
  }
  if (since_heard_.seconds() > silence_seconds && !has_heard_stop_) {
    note_failure(fmt::format("rank {} of the pipeline has not answered for {} seconds",
                             (rank_ + size_ - 1) % size_, silence_seconds));
  }
  return false;
}

void Ring::take_in(Bytes message) {
  since_heard_ = {};
  MessageReader reader(message);
  if (reader.kind() == Kind::failure) {
    note_failure(reader.get_list<std::string>());
  } else if (reader.kind() != Kind::heartbeat) {
    has_heard_stop_ = has_heard_stop_ || reader.kind() == Kind::stop;
    since_work_ = {};
    inbox_.push_back(std::move(message));
    changed_.notify_all();
  }
}

void Ring::note_failure(const std::string& cause) {
  if (failure_.empty()) {
    failure_ = cause;
    outbox_.push_back(failure_message(cause));
    changed_.notify_all();
  }
}

}  // namespace burro::cluster
