#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "api/service/keep_alive.hpp"
#include "api/service/served_model.hpp"
#include "api/service/service_status.hpp"

namespace burro {

// The one thread that loads, steps and unloads all models of a host. It sleeps when there is
// nothing to do.
class ModelRunner {
 public:
  explicit ModelRunner(std::shared_ptr<Host> host);
  ModelRunner(const ModelRunner&) = delete;
  ModelRunner& operator=(const ModelRunner&) = delete;

  // Cancels all requests.
  ~ModelRunner();

  // Calls `work` between two steps, with the model loaded, and waits for it. If `check` throws,
  // the work is dropped or has finished. `keep_alive` applies if the model was not yet loaded.
  // The cache falls back, if it may, so as to hold `context` tokens.
  void run(const std::shared_ptr<ServedModel>& model, KeepAlive keep_alive,
           FunctionRef<void(Model&)> work, FunctionRef<void()> check, int64_t context = 0);

  void set_keep_alive(const ServedModel& model, KeepAlive keep_alive);

  ServiceStatus status() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Task {
    std::shared_ptr<ServedModel> model;
    KeepAlive keep_alive;
    FunctionRef<void(Model&)> work;
    int64_t context;
    bool is_in_hand = false;
    bool is_done = false;
    std::exception_ptr failure;
  };

  struct Loaded {
    std::shared_ptr<ServedModel> model;
    int64_t fixed_bytes;
    KeepAlive keep_alive;
    Clock::time_point last_used = Clock::now();
    bool is_busy = false;

    Clock::time_point expiry() const;
  };

  void serve();
  bool wait_for_work();
  void do_tasks();
  bool try_task(Task& task);
  bool fit_cache_to(Task& task);
  bool make_room_for(ServedModel& model);
  void load(const Task& task);
  void set_busy(Loaded& loaded, bool is_busy);
  void step_all();
  void unload(ServedModel& model);
  void unload_expired();
  void publish_status();
  std::vector<Loaded>::iterator find(const ServedModel& model);

  std::shared_ptr<Host> host_;
  mutable std::mutex mutex_;  // released while a model loads or computes
  std::condition_variable work_came_;
  std::condition_variable task_done_;
  std::deque<Task*> tasks_;
  std::vector<Loaded> loaded_;
  SchedulerTotals totals_;
  ServiceStatus status_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace burro
