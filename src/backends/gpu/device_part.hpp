#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/share.hpp"
#include "backends/gpu/steps.hpp"
#include "graph/handover.hpp"

namespace burro::gpu {

// A graph's share on a device, which the host's plan calls on through handovers.
class DevicePart {
 public:
  // Loads the weights. Throws OutOfDeviceMemory.
  DevicePart(Device& device, ThreadTeam& team, Graph graph, Share share);
  DevicePart(const DevicePart&) = delete;
  DevicePart& operator=(const DevicePart&) = delete;

  const Share& share() const { return share_; }

  // What is left for the host.
  Graph host_graph();

  // Both take effect at the next handover. The batch lasts until the run ends.
  void begin_run(std::span<const SequenceStep> batch) { batch_ = batch; }
  void copy_page(StateKind kind, StateId source, StateId target);

  // Waits for each op, which makes the runs slower.
  Profile profile(FunctionRef<void()> runs);

 private:
  class Visit final : public Partner {
   public:
    Visit(DevicePart& part, const Excursion& excursion) : part_(part), excursion_(excursion) {}

    void exchange(std::span<const HostRows> inputs, std::span<const HostRows> outputs,
                  int64_t first_row) override;

   private:
    DevicePart& part_;
    const Excursion& excursion_;
  };

  struct PageCopy {
    StateKind kind;
    StateId source;
    StateId target;
  };

  void catch_up();
  void send(ValueId id, const HostRows& rows, int64_t first_row);
  void fetch(ValueId id, const HostRows& rows, int64_t first_row);
  void run(size_t node, const Rows& rows);
  void record(const Node& node, const Rows& rows, double seconds);

  Device& device_;
  Graph graph_;
  Share share_;
  Workspace workspace_;
  std::map<size_t, Step> steps_;  // by node
  std::deque<Visit> visits_;
  std::optional<std::span<const SequenceStep>> batch_;  // until the device knows it
  std::vector<PageCopy> copies_;
  std::optional<std::map<std::string, OpProfile>> profile_;
};

}  // namespace burro::gpu
