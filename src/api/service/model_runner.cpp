#include "api/service/model_runner.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"

namespace burro {
namespace {

constexpr std::chrono::milliseconds check_interval(100);

// Other models are unloaded rather than leave one less than this.
constexpr int64_t wished_context = 8192;

}  // namespace

ModelRunner::Clock::time_point ModelRunner::Loaded::expiry() const {
  return keep_alive && !is_busy ? last_used + *keep_alive : Clock::time_point::max();
}

ModelRunner::ModelRunner(std::shared_ptr<Host> host) : host_(std::move(host)) {
  publish_status();
  thread_ = std::thread([this] { serve(); });
}

ModelRunner::~ModelRunner() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  work_came_.notify_one();
  thread_.join();
}

void ModelRunner::run(const std::shared_ptr<ServedModel>& model, KeepAlive keep_alive,
                      FunctionRef<void(Model&)> work, FunctionRef<void()> check, int64_t context) {
  Task task{model, keep_alive, work, context};
  std::unique_lock lock(mutex_);
  tasks_.push_back(&task);
  work_came_.notify_one();
  while (!task_done_.wait_for(lock, check_interval, [&] { return task.is_done; })) {
    try {
      lock.unlock();
      check();
      lock.lock();
    } catch (...) {
      lock.lock();
      task_done_.wait(lock, [&] { return !task.is_in_hand; });
      std::erase(tasks_, &task);
      throw;
    }
  }
  if (task.failure) {
    std::rethrow_exception(task.failure);
  }
}

void ModelRunner::set_keep_alive(const ServedModel& model, KeepAlive keep_alive) {
  const std::lock_guard lock(mutex_);
  if (const auto loaded = find(model); loaded != loaded_.end()) {
    loaded->keep_alive = keep_alive;
    work_came_.notify_one();
  }
}

ServiceStatus ModelRunner::status() const {
  const std::lock_guard lock(mutex_);
  ServiceStatus status = status_;
  status.waiting_requests += std::ssize(tasks_);
  const Clock::time_point now = Clock::now();
  for (const Loaded& loaded : loaded_) {
    if (loaded.expiry() <= now) {
      continue;
    }
    LoadedModelStatus& shown = status.models.emplace_back(
        LoadedModelStatus{loaded.model->stored(), loaded.fixed_bytes, loaded.model->context()});
    if (loaded.keep_alive) {
      const auto left = (loaded.is_busy ? now : loaded.last_used) + *loaded.keep_alive - now;
      shown.expires_at = std::chrono::system_clock::now() +
                         std::chrono::duration_cast<std::chrono::milliseconds>(left);
    }
  }
  return status;
}

void ModelRunner::serve() {
  while (wait_for_work()) {
    do_tasks();
    step_all();
    unload_expired();
    publish_status();
  }
  while (!loaded_.empty()) {
    unload(*loaded_.back().model);
  }
}

// Returns false when it is time to stop.
bool ModelRunner::wait_for_work() {
  std::unique_lock lock(mutex_);
  if (!is_stopping_ && tasks_.empty() && std::ranges::none_of(loaded_, &Loaded::is_busy)) {
    const auto first = std::ranges::min_element(loaded_, {}, &Loaded::expiry);
    if (first == loaded_.end() || first->expiry() == Clock::time_point::max()) {
      work_came_.wait(lock);
    } else {
      work_came_.wait_until(lock, first->expiry());
    }
  }
  return !is_stopping_;
}

// One that waits for memory holds up the later ones, or they could keep it waiting for ever.
void ModelRunner::do_tasks() {
  std::unique_lock lock(mutex_);
  for (size_t count = tasks_.size(); count > 0 && !tasks_.empty(); --count) {
    Task& task = *tasks_.front();
    task.is_in_hand = true;
    lock.unlock();
    const bool is_done = try_task(task);
    lock.lock();
    task.is_in_hand = false;
    task.is_done = is_done;
    task_done_.notify_all();
    if (!is_done) {
      return;
    }
    tasks_.pop_front();
  }
}

bool ModelRunner::try_task(Task& task) {
  try {
    if (find(*task.model) == loaded_.end()) {
      if (!make_room_for(*task.model)) {
        return false;
      }
      load(task);
      publish_status();  // before the caller hears that the model is there
    } else if (!fit_cache_to(task)) {
      return false;
    }
    set_busy(*find(*task.model), true);
    task.work(task.model->model_);
  } catch (...) {
    task.failure = std::current_exception();
  }
  return true;
}

// Returns false while the model has requests in the cache as it is.
bool ModelRunner::fit_cache_to(Task& task) {
  if (!task.model->model_.narrower_cache_for(task.context)) {
    return true;
  }
  if (find(*task.model)->is_busy) {
    return false;
  }
  task.keep_alive = find(*task.model)->keep_alive;
  unload(*task.model);
  load(task);
  return true;
}

// Returns false while busy models are in the way.
bool ModelRunner::make_room_for(ServedModel& model) {
  while (!loaded_.empty()) {
    const MemoryPlan plan = model.model_.memory_plan();
    const int64_t context = std::min(wished_context, model.model_.limits().wanted_context);
    if (plan.holds_all_weights() && plan.context >= context &&
        plan.fixed_bytes() <= host_->ledger.obtainable_bytes()) {
      break;
    }
    const auto idlest = std::ranges::min_element(
        loaded_, {}, [](const Loaded& other) { return std::pair(other.is_busy, other.last_used); });
    if (idlest->is_busy) {
      return false;
    }
    unload(*idlest->model);
  }
  return true;
}

void ModelRunner::load(const Task& task) {
  Model& model = task.model->model_;
  log::info("loading {}", task.model->name());
  try {
    task.model->tokenizer();
    model.fit_cache_to(task.context);
    if (model.generates_text()) {
      model.scheduler(&totals_);
    }
    task.model->context_ = model.engine().context();
  } catch (...) {
    model.unload();
    model.reset_cache();
    throw;
  }
  const std::lock_guard lock(mutex_);
  loaded_.push_back({task.model, model.memory_plan().fixed_bytes(), task.keep_alive});
}

void ModelRunner::set_busy(Loaded& loaded, bool is_busy) {
  const std::lock_guard lock(mutex_);
  loaded.is_busy = is_busy;
  loaded.last_used = Clock::now();
}

void ModelRunner::step_all() {
  for (Loaded& loaded : loaded_) {
    if (Model& model = loaded.model->model_; loaded.is_busy) {
      set_busy(loaded, model.generates_text() && model.scheduler().step());
    }
  }
}

void ModelRunner::unload(ServedModel& model) {
  log::info("unloading {}", model.name());
  model.model_.unload();
  model.model_.reset_cache();
  model.context_ = model.model_.limits().wanted_context;
  const std::lock_guard lock(mutex_);
  loaded_.erase(find(model));
}

void ModelRunner::unload_expired() {
  const auto find_expired = [this]() -> ServedModel* {
    const std::lock_guard lock(mutex_);
    const auto first = std::ranges::min_element(loaded_, {}, &Loaded::expiry);
    return first != loaded_.end() && first->expiry() <= Clock::now() ? first->model.get() : nullptr;
  };
  while (ServedModel* expired = find_expired()) {
    unload(*expired);
  }
}

void ModelRunner::publish_status() {
  const MemoryLedger& ledger = host_->ledger;
  const int64_t obtainable = ledger.obtainable_bytes();
  ServiceStatus status{.running_requests = ledger.running_requests(),
                       .budget_bytes = host_->budget.bytes,
                       .active_bytes = ledger.state_room() - obtainable,
                       .cached_bytes = obtainable - ledger.free_bytes(),
                       .totals = totals_};
  for (const Loaded& loaded : loaded_) {
    Model& model = loaded.model->model_;
    loaded.model->context_ = model.engine().context();
    status.fixed_bytes += loaded.fixed_bytes;
    status.waiting_requests += model.generates_text() ? model.scheduler().waiting() : 0;
  }
  const std::lock_guard lock(mutex_);
  status_ = status;
}

std::vector<ModelRunner::Loaded>::iterator ModelRunner::find(const ServedModel& model) {
  return std::ranges::find_if(loaded_,
                              [&](const Loaded& loaded) { return loaded.model.get() == &model; });
}

}  // namespace burro
