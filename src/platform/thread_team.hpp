#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.hpp"
#include "platform/event.hpp"
#include "platform/thread_placement.hpp"

namespace burro {

// Threads that live as long as the team and sleep when it has no work. The caller is one of them.
class ThreadTeam {
 public:
  // `thread` is below size(), and no two tasks with the same one run at once.
  using Task = FunctionRef<void(int64_t index, int thread)>;

  explicit ThreadTeam(int threads);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  int size() const { return static_cast<int>(shares_.size()); }

  // Later calls take only this many threads, or all for 0. The others sleep.
  void use(int threads);

  // Whether threads that wait keep their cores for a moment, which is faster and takes power.
  void set_spinning(bool spins);

  // For all threads but the caller, from their next task on. Its CPUs outlive the team.
  void place(const Placement& placement);

  // Runs `task` for every index below `count`, with denormals flushed to zero, and rethrows the
  // first exception. Each thread walks its own consecutive share, which keeps its reads sequential,
  // and then takes from the ends of the others', so a slow or absent thread delays nobody.
  // One call at a time.
  void for_each(int64_t count, Task task);

 private:
  struct alignas(int64_t) Range {
    int32_t begin = 0;
    int32_t end = 0;
  };
  struct alignas(cache_line_bytes) Share {
    std::atomic<Range> unclaimed;
  };

  void serve(int thread);
  void work(int thread);
  int64_t drain(Share& share, bool from_front, int thread);
  void run_task(int64_t index, int thread);
  void stop();

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;

  // Read only by a thread that holds a claimed index, so it cannot change under the reader.
  const Task* task_ = nullptr;

  alignas(cache_line_bytes) std::atomic<uint64_t> round_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> in_use_;
  std::atomic<uint64_t> placements_ = 0;
  Event started_;
  Event resumed_;

  alignas(cache_line_bytes) std::atomic<int64_t> unfinished_ = 0;
  Event finished_;

  std::mutex placement_mutex_;
  Placement placement_;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace burro
