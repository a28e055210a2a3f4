#include "backends/gpu/offload_backend.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <utility>

#include "backends/gpu/device_part.hpp"
#include "base/log.hpp"
#include "base/units.hpp"
#include "graph/forwarding_plan.hpp"
#include "graph/generic/plan.hpp"

namespace burro::gpu {
namespace {

// The rest is for the driver, the desktop and the rounding of allocations.
constexpr double usable_share = 0.92;

// A device's pages count against the host's budget too, where an integrated GPU has them.
StateSizes with_share(StateSizes sizes, const Share& share) {
  std::ranges::transform(sizes.piece_bytes, share.piece_bytes, sizes.piece_bytes.begin(),
                         std::plus());
  return sizes;
}

class OffloadPlan final : public ForwardingPlan {
 public:
  OffloadPlan(std::unique_ptr<Plan> host, std::unique_ptr<DevicePart> part)
      : ForwardingPlan(std::move(host)), part_(std::move(part)) {}

  StateSizes state_sizes() const override {
    return with_share(inner().state_sizes(), part_->share());
  }

  std::span<std::byte> memory(StateKind /*kind*/, StateId /*id*/) override {
    fail("state on a GPU cannot be saved");
  }

  void copy(StateKind kind, StateId source, StateId target) override {
    inner().copy(kind, source, target);
    part_->copy_page(kind, source, target);
  }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    part_->begin_run(batch);
    inner().run(batch, receive);
  }

  // The host sees the device's time as that of its handovers.
  Profile profile(FunctionRef<void()> runs) override {
    Profile on_device;
    Profile all = inner().profile([&] { on_device = part_->profile(runs); });
    const auto handover = std::ranges::find(all, ops::Handover::name, &OpProfile::name);
    for (const OpProfile& op : on_device) {
      handover->seconds -= op.seconds;
    }
    all.insert(all.end(), on_device.begin(), on_device.end());
    std::ranges::sort(all, std::greater(), &OpProfile::seconds);
    return all;
  }

 private:
  std::unique_ptr<DevicePart> part_;
};

class OffloadBackend final : public Backend {
 public:
  OffloadBackend(std::unique_ptr<Backend> host, Device& device, ThreadTeam& team,
                 const OffloadOptions& options)
      : host_(std::move(host)), device_(device), team_(team), options_(options) {}

  Footprint measure(Graph graph, const PlanOptions& options) override {
    arrange(graph);
    const Share share = share_of(graph, options, wanted_layers());
    Footprint footprint = host_->measure(without_excursions(graph, share.excursions, {}), options);
    footprint.state = with_share(footprint.state, share);
    if (device_.traits().shares_host_memory) {
      footprint.scratch_bytes += share.weight_bytes + share.working_bytes;
    }
    return footprint;
  }

  std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) override {
    arrange(graph);
    Share share = share_of(graph, options, wanted_layers());
    while (!share.excursions.empty()) {
      try {
        return compile_with(graph, options, share);
      } catch (const OutOfDeviceMemory& error) {
        log::warn("{}; trying again with fewer layers", error.what());
        room_share_ = room_share_ / 2;
        share = share_of(graph, options, share.layers * 3 / 4);
      }
    }
    log::warn("nothing of the model goes to {}, so it runs on the CPU", device_.traits().name);
    return host_->compile(std::move(graph), options);
  }

  std::unique_ptr<TensorPlan> compile_tensors(Graph graph,
                                              const TensorPlanOptions& options) override {
    return host_->compile_tensors(std::move(graph), options);
  }

 private:
  int64_t wanted_layers() const { return options_.layers.value_or(INT32_MAX - 1); }

  // Whatever watches or trains a model reads the host's weights.
  Share share_of(const Graph& graph, const PlanOptions& options, int64_t most_layers) const {
    const int64_t free = device_.free_bytes();
    const auto room = static_cast<int64_t>(room_share_ * usable_share * free);
    return choose_share(graph, options, options_, device_.traits(), room,
                        graph.is_for_training() ? 0 : most_layers);
  }

  std::unique_ptr<Plan> compile_with(const Graph& graph, PlanOptions options, const Share& share) {
    auto part = std::make_unique<DevicePart>(device_, team_, graph, share);
    const bool has_all = share.layers == std::min<int64_t>(share.all_layers, wanted_layers());
    log::write(has_all ? log::Level::debug : log::Level::info,
               fmt::format("{} of {} layers {} {} ({} of weights)", share.layers, share.all_layers,
                           has_all ? "are on" : "fit on", device_.traits().name,
                           format_bytes(share.weight_bytes)));
    options.page_count = share.sizes.pages;
    options.window_page_count = share.sizes.window_pages;
    std::unique_ptr<Plan> host = host_->compile(part->host_graph(), options);
    return std::make_unique<OffloadPlan>(std::move(host), std::move(part));
  }

  std::unique_ptr<Backend> host_;
  Device& device_;
  ThreadTeam& team_;
  OffloadOptions options_;
  std::atomic<double> room_share_ = 1;  // how far the device's word on its free memory is believed
};

}  // namespace

std::unique_ptr<Backend> make_offload_backend(std::unique_ptr<Backend> host, Device& device,
                                              ThreadTeam& team, const OffloadOptions& options) {
  return std::make_unique<OffloadBackend>(std::move(host), device, team, options);
}

}  // namespace burro::gpu
