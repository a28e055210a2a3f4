#include "platform/thread_team.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "platform/denormals.hpp"

namespace burro {

ThreadTeam::ThreadTeam(int threads) : shares_(threads), in_use_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back(&ThreadTeam::serve, this, thread);
    }
  } catch (const std::system_error& error) {
    stop();
    fail("cannot start {} threads ({}); ask for fewer with -t", threads, error.what());
  }
}

ThreadTeam::~ThreadTeam() {
  stop();
}

void ThreadTeam::use(int threads) {
  const int wanted = threads > 0 ? std::min(threads, size()) : size();
  if (wanted != in_use_) {
    in_use_ = wanted;
    resumed_.notify();
  }
}

void ThreadTeam::set_spinning(bool spins) {
  for (Event* event : {&started_, &resumed_, &finished_}) {
    event->set_spinning(spins);
  }
}

void ThreadTeam::place(const Placement& placement) {
  const std::lock_guard lock(placement_mutex_);
  if (placement.cpus.data() != placement_.cpus.data() || placement.speed != placement_.speed) {
    placement_ = placement;
    ++placements_;
  }
}

void ThreadTeam::for_each(int64_t count, Task task) {
  const FlushDenormals flush;
  const int threads = in_use_;
  if (count <= 1 || threads == 1) {
    for (int64_t index = 0; index < count; ++index) {
      task(index, 0);
    }
    return;
  }
  task_ = &task;
  unfinished_.store(count, std::memory_order_relaxed);
  for (int thread = 0; thread < threads; ++thread) {
    const Range share{static_cast<int32_t>(count * thread / threads),
                      static_cast<int32_t>(count * (thread + 1) / threads)};
    shares_[thread].unclaimed.store(share, std::memory_order_release);
  }
  ++round_;
  started_.notify();
  work(0);
  finished_.wait_until([this] { return unfinished_ == 0; });
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void ThreadTeam::serve(int thread) {
  const FlushDenormals flush;
  ThreadPlacement placement;
  uint64_t seen = 0;
  uint64_t seen_placements = 0;
  while (!stopping_) {
    resumed_.wait_until([&] { return thread < in_use_ || stopping_; });
    started_.wait_until([&] { return round_ != seen || stopping_; });
    seen = round_;
    if (placements_ != seen_placements) {
      const std::lock_guard lock(placement_mutex_);
      seen_placements = placements_;
      placement.apply(placement_);
    }
    work(thread);
  }
}

void ThreadTeam::work(int thread) {
  int64_t done = 0;
  for (int distance = 0; distance < size() && thread < in_use_; ++distance) {
    done += drain(shares_[(thread + distance) % size()], distance == 0, thread);
  }
  if (done > 0 && unfinished_.fetch_sub(done) == done) {
    finished_.notify();
  }
}

int64_t ThreadTeam::drain(Share& share, bool from_front, int thread) {
  int64_t done = 0;
  Range range = share.unclaimed.load(std::memory_order_relaxed);
  while (range.begin < range.end) {
    const Range rest =
        from_front ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
    if (share.unclaimed.compare_exchange_weak(range, rest, std::memory_order_acquire)) {
      run_task(from_front ? range.begin : rest.end, thread);
      ++done;
      range = rest;
    }
  }
  return done;
}

void ThreadTeam::run_task(int64_t index, int thread) {
  try {
    (*task_)(index, thread);
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    if (!failure_) {
      failure_ = std::current_exception();
    }
  }
}

void ThreadTeam::stop() {
  stopping_ = true;
  started_.notify();
  resumed_.notify();
  for (std::thread& worker : workers_) {
    worker.join();
  }
}

}  // namespace burro
