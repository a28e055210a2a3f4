#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "base/stopwatch.hpp"
#include "cluster/link.hpp"

namespace burro::cluster {

// Messages from the rank before and to the next. A thread of its own moves them while the others
// compute, and sends heartbeats, by which a rank that has frozen or been cut off is noticed.
class Ring {
 public:
  explicit Ring(std::unique_ptr<Link> link);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Once a stop has been both sent and received, the ring closes at its end.
  void send(Bytes message);

  // Waits. Once any rank has failed or is lost, it throws that cause for ever.
  Bytes receive();

  // Tells the other ranks.
  void fail_all(const std::string& cause);

 private:
  void serve();
  bool move_messages();
  void take_in(Bytes message);
  void note_failure(const std::string& cause);

  std::unique_ptr<Link> link_;  // only for the thread
  int rank_;
  int size_;
  Stopwatch since_heard_;
  Stopwatch since_sent_;
  Stopwatch since_work_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Bytes> outbox_;
  std::deque<Bytes> inbox_;
  std::string failure_;
  bool has_sent_stop_ = false;
  bool has_heard_stop_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace burro::cluster
