#include "engine/scheduling/job_queue.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace burro {

void JobQueue::add(std::vector<Request> requests, StateStore& store) {
  const std::lock_guard lock(mutex_);
  if (std::ssize(jobs_) + std::ssize(requests) > capacity_) {
    throw QueueFull(fmt::format("{} requests are waiting, and the queue holds {}; try again later",
                                jobs_.size(), capacity_));
  }
  for (Request& request : requests) {
    jobs_.push_back(std::make_unique<Job>(std::move(request), arrivals_++, store));
  }
}

std::vector<Job*> JobQueue::in_fair_order(const Jobs& running) {
  const std::lock_guard lock(mutex_);
  if (jobs_.empty()) {
    return {};
  }
  std::map<std::string_view, int64_t> turns;
  for (const auto& job : running) {
    ++turns[job->request.client];
  }
  std::vector<std::pair<int64_t, Job*>> ranked;
  ranked.reserve(jobs_.size());
  for (const auto& job : jobs_) {
    ranked.emplace_back(turns[job->request.client]++, job.get());
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair(entry.second->is_batch(), entry.first);
  });
  std::vector<Job*> order(ranked.size());
  std::ranges::transform(ranked, order.begin(), [](const auto& entry) { return entry.second; });
  return order;
}

std::unique_ptr<Job> JobQueue::take(const Job& job) {
  const std::lock_guard lock(mutex_);
  return take_from(jobs_, job);
}

void JobQueue::put_back(std::unique_ptr<Job> job) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::lower_bound(jobs_, job->number, {}, &Job::number);
  jobs_.insert(place, std::move(job));
}

int64_t JobQueue::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(jobs_);
}

std::unique_ptr<Job> take_from(Jobs& jobs, const Job& job) {
  const auto place = std::ranges::find(jobs, &job, &std::unique_ptr<Job>::get);
  std::unique_ptr<Job> taken = std::move(*place);
  jobs.erase(place);
  return taken;
}

}  // namespace burro
