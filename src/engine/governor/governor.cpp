#include "engine/governor/governor.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/stopwatch.hpp"
#include "platform/thread_placement.hpp"

namespace burro {
namespace {

constexpr std::chrono::milliseconds sample_interval(400);
constexpr std::chrono::seconds lingering(3);

bool needs_sensors(const PowerSettings& settings) {
  return settings.mode != PowerMode::performance || settings.max_degrees || settings.max_watts;
}

}  // namespace

Governor::Governor(const GovernorOptions& options, const Capacity& capacity, std::vector<int> cpus)
    : root_(options.root), capacity_(capacity), cpus_(std::move(cpus)) {
  if (std::error_code absent; !std::filesystem::is_directory(root_, absent)) {
    fail("{} is not a folder, so it cannot hold sys/ and proc/", root_.string());
  }
  change(options.settings);
  if (options.limits_frequency) {
    take_charge_of_frequency();
  }
  watcher_ = std::thread([this] { watch(); });
}

Governor::~Governor() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  watcher_.join();
}

// A regulator's effort was found for the old limit, and may have no limit at all now.
void Governor::change(const PowerSettings& settings) {
  check_sensors_for(settings);
  const std::lock_guard lock(mutex_);
  const auto heat_limits = [](const PowerSettings& any) {
    return std::pair(any.max_degrees, any.mode == PowerMode::performance);
  };
  if (heat_limits(settings) != heat_limits(status_.settings)) {
    conditions_.heat = {};
  }
  if (settings.max_watts != status_.settings.max_watts) {
    conditions_.power = {};
  }
  status_.settings = settings;
  ++changes_;
  changed_.notify_all();
}

PowerStatus Governor::status() {
  std::unique_lock lock(mutex_);
  note_interest();
  changed_.wait_for(lock, lingering, [this] { return has_readings_; });
  PowerStatus status = status_;
  status.decision = decide(status.settings, conditions_, capacity_, workload_);
  status.reason = explain(status.settings, conditions_, capacity_);
  return status;
}

Decision Governor::decision() const {
  const std::lock_guard lock(mutex_);
  return decide(status_.settings, conditions_, capacity_, workload_);
}

Decision Governor::begin_step(const Workload& workload) {
  const std::lock_guard lock(mutex_);
  workload_ = workload;
  is_in_a_step_ = needs_sensors(status_.settings);
  if (is_in_a_step_) {
    note_interest();
  }
  return decide(status_.settings, conditions_, capacity_, workload_);
}

void Governor::end_step() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_in_a_step_, false)) {
    note_interest();
  }
}

void Governor::rest_until(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, time, [this, seen = changes_] { return changes_ != seen; });
}

void Governor::check_sensors_for(const PowerSettings& settings) const {
  const PowerSettings current = [this] {
    const std::lock_guard lock(mutex_);
    return status_.settings;
  }();
  if (settings.max_degrees && !current.max_degrees && read_temperatures(root_).empty()) {
    fail("a limit on temperature needs a sensor, and this machine shows none");
  }
  if (settings.max_watts && !current.max_watts && !EnergyMeter(root_).has_counters() &&
      !read_power_supply(root_).percent) {
    fail(
        "a limit on watts needs a battery or a readable energy counter (usually only root may read "
        "/sys/class/powercap), and this machine shows neither");
  }
}

void Governor::take_charge_of_frequency() {
  try {
    frequency_.emplace(root_);
    status_.limits_frequency = true;
  } catch (const Error& error) {
    log::warn("the frequency is left alone: {}", error.what());
  }
}

void Governor::note_interest() {
  needed_until_ = Clock::now() + lingering;
  if (!has_readings_) {
    changed_.notify_all();
  }
}

bool Governor::is_needed() const {
  return is_in_a_step_ || Clock::now() < needed_until_;
}

void Governor::watch() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_stopping_ || is_needed(); });
    if (is_stopping_) {
      return;
    }
    lock.unlock();
    Sensors sensors(root_, cpus_);
    sample(sensors, 0);
    lock.lock();
    for (Stopwatch interval; !changed_.wait_for(lock, sample_interval,
                                                [this] { return is_stopping_ || !is_needed(); });) {
      lock.unlock();
      sample(sensors, std::exchange(interval, {}).seconds());
      lock.lock();
    }
    has_readings_ = false;
    conditions_ = {};
    limit_frequency(1);
  }
}

void Governor::sample(Sensors& sensors, double seconds) {
  Readings readings = sensors.read(seconds);
  std::unique_lock lock(mutex_);
  conditions_ = advance(conditions_, readings, status_.settings, seconds);
  status_.readings = std::move(readings);
  const Decision decision = decide(status_.settings, conditions_, capacity_, workload_);
  std::string reason = explain(status_.settings, conditions_, capacity_);
  if (std::exchange(status_.reason, reason) != reason) {
    log::debug("power: {} ({})", to_string(decision.mode), reason);
  }
  if (!std::exchange(has_readings_, true)) {
    status_.can_clamp_speed = can_clamp_speed();
    changed_.notify_all();
  }
  lock.unlock();
  limit_frequency(decision.speed);
}

void Governor::limit_frequency(double share) {
  try {
    if (frequency_) {
      frequency_->set(share);
    }
  } catch (const Error& error) {
    log::warn("the frequency is left alone from now on: {}", error.what());
    frequency_.reset();
  }
}

}  // namespace burro
