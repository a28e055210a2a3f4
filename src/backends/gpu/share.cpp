#include "backends/gpu/share.hpp"

#include <algorithm>
#include <set>

#include "backends/gpu/steps.hpp"

namespace burro::gpu {
namespace {

// Layers give way to a context of this length, and no further.
constexpr int64_t useful_context = 8192;

// Pages on a device are taken at once, so there are only enough for this many whole contexts.
constexpr int64_t most_contexts = 4;

// The least that Vulkan promises for one dimension of a launch.
constexpr int64_t most_groups = 65535;

class Placer {
 public:
  Placer(const Graph& graph, const PlanOptions& plan, const OffloadOptions& options,
         const DeviceTraits& device)
      : graph_(graph),
        plan_(plan),
        device_(device),
        head_(find_head(graph)),
        layers_(layers_of(graph)) {
    for (size_t node = 0; node < graph.nodes.size(); ++node) {
      const Op& op = graph.nodes[node].op;
      const bool stays = options.keeps_experts_on_cpu && std::holds_alternative<ops::Experts>(op);
      is_able_.push_back(!stays && can_run(graph, graph.nodes[node]) && is_within_limits(node));
      if (const auto* attention = std::get_if<ops::Attention>(&op); attention && !is_able_.back()) {
        host_caches_.insert(attention->cache);
      }
    }
  }

  int all_layers() const { return layers_.back(); }

  Share share_of(int layers) const {
    Share share{layers, all_layers(), find_excursions(graph_, choose_nodes(layers))};
    share.sizes.batch_rows = plan_.max_batch_tokens;
    for (const Excursion& excursion : share.excursions) {
      for (size_t node = excursion.begin; node < excursion.end; ++node) {
        count(graph_.nodes[node], share);
      }
    }
    share.working_bytes = ValueLayout(graph_, share.excursions, plan_.max_batch_tokens).bytes;
    for (const int64_t bytes : share.sizes.temporaries) {
      share.working_bytes += bytes;
    }
    return share;
  }

 private:
  bool is_within_limits(size_t index) const {
    const Node& node = graph_.nodes[index];
    const int64_t rows = index >= head_ ? head_rows : plan_.max_batch_tokens;
    int64_t largest = std::ranges::max(temporary_bytes(graph_, node, rows));
    int64_t groups = rows;
    for (const ValueId id : matrices_of(node)) {
      const MatrixLayout layout(graph_.constant(id));
      largest = std::max(largest, layout.bytes());
      groups = std::max(groups, layout.matrix_panels);
    }
    std::vector<ValueId> values = inputs_of(node.op);
    values.insert(values.end(), node.outputs.begin(), node.outputs.end());
    for (const ValueId id : values) {
      const int64_t bytes = byte_size(ElementType::f32, rows * stride_for(graph_.width(id)));
      largest = std::max(largest, graph_.values[id].constant ? 0 : bytes);
    }
    return largest <= device_.largest_buffer && groups <= most_groups;
  }

  // A node without weights or state goes where an input already is.
  std::vector<bool> choose_nodes(int layers) const {
    const bool has_half_cache = !plan_.precise && plan_.cache_type == CacheType::f16;
    std::set<CacheId> caches;
    std::set<ValueId> made_there;
    std::vector<bool> is_away;
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      bool goes = is_able_[index] && layers_[index] > all_layers() - layers;
      if (const auto* store = std::get_if<ops::StoreKeyValue>(&node.op)) {
        goes = goes && has_half_cache && !host_caches_.contains(store->cache);
        caches.insert(goes ? store->cache : -1);
      } else if (const auto* attention = std::get_if<ops::Attention>(&node.op)) {
        goes = caches.contains(attention->cache);
      } else if (matrices_of(node).empty()) {
        const auto is_there = [&](ValueId id) { return made_there.contains(id); };
        goes = goes && std::ranges::any_of(inputs_of(node.op), is_there) &&
               (index < head_ || (index > head_ && is_away.back()));
      }
      is_away.push_back(goes);
      made_there.insert(node.outputs.begin(), goes ? node.outputs.end() : node.outputs.begin());
    }
    return is_away;
  }

  void count(const Node& node, Share& share) const {
    for (const ValueId id : matrices_of(node)) {
      share.weight_bytes += MatrixLayout(graph_.constant(id)).bytes();
    }
    TemporaryBytes& most = share.sizes.temporaries;
    std::ranges::transform(most, temporary_bytes(graph_, node, plan_.max_batch_tokens),
                           most.begin(), std::ranges::max);
    if (const auto* store = std::get_if<ops::StoreKeyValue>(&node.op)) {
      const CacheShape& shape = graph_.caches[store->cache];
      const StateKind kind = shape.window > 0 ? StateKind::window_page : StateKind::page;
      share.piece_bytes[static_cast<size_t>(kind)] += page_bytes_of(shape);
    }
  }

  const Graph& graph_;
  const PlanOptions& plan_;
  const DeviceTraits& device_;
  size_t head_;
  std::vector<int> layers_;
  std::vector<bool> is_able_;
  std::set<CacheId> host_caches_;
};

void give_pages(const Graph& graph, const PlanOptions& plan, int64_t largest_buffer, int64_t room,
                Share& share) {
  const StateSizes sizes{share.piece_bytes, graph.longest_window()};
  int64_t in_a_buffer = INT32_MAX;
  for (const CacheShape& shape : graph.caches) {
    in_a_buffer =
        std::min(in_a_buffer, largest_buffer / std::max<int64_t>(page_bytes_of(shape), 1));
  }
  const int64_t tokens =
      sizes.longest_sequence(room, most_contexts * plan.context, plan.max_batch_tokens);
  const int64_t left = room - pages_for(tokens) * sizes.bytes(StateKind::page);
  const auto count = [&](StateKind kind, int64_t asked, int64_t affordable) {
    return sizes.bytes(kind) == 0 ? asked : std::min({asked, affordable, in_a_buffer});
  };
  share.sizes.pages = count(StateKind::page, plan.page_count, pages_for(tokens));
  share.sizes.window_pages =
      count(StateKind::window_page, plan.window_page_count,
            std::min(pages_for(tokens),
                     left / std::max<int64_t>(sizes.bytes(StateKind::window_page), 1)));
}

}  // namespace

Share choose_share(const Graph& graph, const PlanOptions& plan, const OffloadOptions& options,
                   const DeviceTraits& device, int64_t room, int64_t most_layers) {
  const Placer placer(graph, plan, options, device);
  const int64_t context =
      plan.insists_on_context ? plan.context : std::min(plan.context, useful_context);
  const auto bytes_of = [&](const Share& share) {
    const StateSizes sizes{share.piece_bytes, graph.longest_window()};
    return share.weight_bytes + share.working_bytes +
           sizes.sequence_bytes(context, plan.max_batch_tokens);
  };
  int fitting = 0;
  for (int too_many = std::min<int64_t>(placer.all_layers(), most_layers) + 1;
       too_many - fitting > 1;) {
    const int middle = (fitting + too_many) / 2;
    (bytes_of(placer.share_of(middle)) <= room ? fitting : too_many) = middle;
  }
  Share share = placer.share_of(fitting);
  give_pages(graph, plan, device.largest_buffer, room - share.weight_bytes - share.working_bytes,
             share);
  return share;
}

}  // namespace burro::gpu
