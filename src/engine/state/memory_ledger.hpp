#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace burro {

// The one memory budget, shared by all loaded models. Weights and scratch are charged at load, and
// state as it is used. All that share a ledger are driven by one thread.
class MemoryLedger {
 public:
  // Holds state that no request is using.
  class Keeper {
   public:
    virtual ~Keeper() = default;

    virtual int64_t reclaimable_bytes() const = 0;

    // Lets go of a little. Returns false if it has nothing.
    virtual bool reclaim_some() = 0;
  };

  // What is spare goes before what is cached.
  enum class Worth { spare, cached };

  explicit MemoryLedger(int64_t bytes = INT64_MAX) : bytes_(bytes) {}

  // What weights and scratch leave. Any thread may ask.
  int64_t state_room() const { return bytes_ - fixed_bytes_; }

  int64_t free_bytes() const { return state_room() - state_bytes_; }
  int64_t obtainable_bytes() const;

  // A negative amount is a refund. The first reclaims what it needs; the second has been checked.
  void charge_fixed(int64_t bytes);
  void charge_state(int64_t bytes) { state_bytes_ += bytes; }

  void add(Keeper& keeper, Worth worth);
  void remove(const Keeper& keeper);

  // From the keeper that has most. Returns false if none has anything.
  bool reclaim_some();

  // Gives the system all that holds nothing.
  void free_spare_memory();

  // Of all models. While any is running, memory will come back.
  int64_t running_requests() const { return running_requests_; }
  void count_running_requests(int64_t change) { running_requests_ += change; }

 private:
  struct Entry {
    Keeper* keeper;
    Worth worth;
  };

  int64_t bytes_;
  std::atomic<int64_t> fixed_bytes_ = 0;
  int64_t state_bytes_ = 0;
  int64_t running_requests_ = 0;
  std::vector<Entry> entries_;
};

// Memory that counts against the budget for as long as this lives.
class Reservation {
 public:
  Reservation(MemoryLedger& ledger, int64_t bytes) : ledger_(ledger), bytes_(bytes) {
    ledger_.charge_fixed(bytes_);
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { ledger_.charge_fixed(-bytes_); }

 private:
  MemoryLedger& ledger_;
  int64_t bytes_;
};

}  // namespace burro
