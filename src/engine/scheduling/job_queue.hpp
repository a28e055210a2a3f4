#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "engine/scheduling/job.hpp"

namespace burro {

// The same request may well be accepted later.
class QueueFull : public Error {
 public:
  using Error::Error;
};

using Jobs = std::vector<std::unique_ptr<Job>>;

// The jobs that wait, in the order they came. Only `add` may be called from any thread.
class JobQueue {
 public:
  explicit JobQueue(int64_t capacity) : capacity_(capacity) {}

  // Takes all of them, or throws QueueFull.
  void add(std::vector<Request> requests, StateStore& store);

  // Interactive jobs first. Then that of the client with the fewest running first, and otherwise
  // the earliest.
  std::vector<Job*> in_fair_order(const Jobs& running);

  std::unique_ptr<Job> take(const Job& job);

  // A paused job gets its old place back, even in a full queue.
  void put_back(std::unique_ptr<Job> job);

  int64_t size() const;

 private:
  int64_t capacity_;
  mutable std::mutex mutex_;
  Jobs jobs_;
  int64_t arrivals_ = 0;
};

// Removes `job`, which is among `jobs`.
std::unique_ptr<Job> take_from(Jobs& jobs, const Job& job);

}  // namespace burro
