#include "backends/gpu/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "graph/passes/arena.hpp"

namespace burro::gpu {
namespace {

static_assert(page_positions == page_tokens);

int64_t row_bytes_of(const Graph& graph, ValueId id) {
  return stride_for(graph.width(id)) * static_cast<int64_t>(sizeof(float));
}

// Of one axis's part of the description.
int64_t axis_words(int64_t batch_rows) {
  return stride_for(batch_rows * row_words);
}

}  // namespace

// The arena is planned for the graph as the device sees it, where the host's nodes are the
// handovers.
ValueLayout::ValueLayout(const Graph& graph, const std::vector<Excursion>& excursions,
                         int64_t batch_rows) {
  Graph own{.values = graph.values};
  size_t first_head_node = SIZE_MAX;
  for (const Excursion& excursion : excursions) {
    const size_t first = own.nodes.size();
    first_head_node = excursion.is_head ? std::min(first, first_head_node) : first_head_node;
    own.nodes.push_back({ops::Handover{}, excursion.sent});
    own.nodes.insert(own.nodes.end(), graph.nodes.begin() + excursion.begin,
                     graph.nodes.begin() + excursion.end);
    own.nodes.push_back({ops::Handover{nullptr, excursion.returned}});
    for (const Node& node : std::span(own.nodes).subspan(first)) {
      for (const ValueId id : node.outputs) {
        capacities[id] = excursion.is_head ? head_rows : batch_rows;
      }
    }
  }
  const auto bytes_of = [&](ValueId id) { return capacities.at(id) * row_bytes_of(graph, id); };
  ArenaLayout arena = plan_arena(own, bytes_of, first_head_node);
  offsets = std::move(arena.offsets);
  bytes = arena.bytes;
}

int64_t page_bytes_of(const CacheShape& shape) {
  const int64_t halves = round_up(shape.key_size, 2) + round_up(shape.value_size, 2);
  return byte_size(ElementType::f16, shape.heads * page_tokens * halves);
}

Workspace::Workspace(Device& device, ThreadTeam& team, const Graph& graph,
                     const std::vector<Excursion>& excursions, const Sizes& sizes)
    : device_(device),
      team_(team),
      graph_(graph),
      sizes_(sizes),
      layout_(graph, excursions, sizes.batch_rows),
      arena_(device, layout_.bytes) {
  for (const int64_t bytes : sizes.temporaries) {
    temporaries_.emplace_back(device, bytes);
  }
}

Stretch Workspace::value(ValueId id, const Rows& rows) const {
  if (id == no_value) {
    return {};
  }
  const int64_t row_bytes = row_bytes_of(graph_, id);
  const int64_t first = rows.first % layout_.capacities.at(id);
  return arena_.whole().part(layout_.offsets[id] + first * row_bytes, rows.count * row_bytes);
}

const Matrix& Workspace::matrix(ValueId id) {
  return matrices_.try_emplace(id, device_, team_, graph_.constant(id)).first->second;
}

Stretch Workspace::vector(ValueId id) {
  if (id != no_value && !vectors_.contains(id)) {
    const std::vector<float> floats = graph_.constant(id).to_floats();
    const size_t bytes = floats.size() * sizeof(float);
    device_.write(vectors_.try_emplace(id, device_, bytes).first->second.whole(),
                  [&](std::byte* target) { std::memcpy(target, floats.data(), bytes); });
  }
  return id == no_value ? Stretch() : vectors_.at(id).whole();
}

Stretch Workspace::cache(CacheId id) {
  const CacheShape& shape = graph_.caches[id];
  const int64_t pages = shape.window > 0 ? sizes_.window_pages : sizes_.pages;
  return caches_.try_emplace(id, device_, pages * page_bytes_of(shape)).first->second.whole();
}

void Workspace::describe(std::span<const SequenceStep> batch) {
  const int64_t wanted_at = axis_words(sizes_.batch_rows);
  words_.assign(2 * wanted_at, 0);
  token_count_ = 0;
  wanted_count_ = 0;
  for (const SequenceStep& step : batch) {
    const auto table = static_cast<uint>(words_.size());
    words_.insert(words_.end(), step.pages.begin(), step.pages.end());
    const auto window_table = static_cast<uint>(words_.size());
    words_.insert(words_.end(), step.window_pages.begin(), step.window_pages.end());
    for (int64_t index = 0; index < std::ssize(step.tokens); ++index) {
      const std::array<uint, row_words> row{static_cast<uint>(step.start + index), table,
                                            window_table, static_cast<uint>(token_count_)};
      std::ranges::copy(row, &words_[row_words * token_count_++]);
      if (index >= std::ssize(step.tokens) - step.wanted_rows) {
        std::ranges::copy(row, &words_[wanted_at + row_words * wanted_count_++]);
      }
    }
  }
  const auto bytes = static_cast<int64_t>(words_.size() * sizeof(uint));
  if (bytes > description_.whole().bytes) {
    description_ = Buffer(device_, 2 * bytes);
  }
  device_.write(description_.whole().part(0, bytes),
                [&](std::byte* target) { std::memcpy(target, words_.data(), bytes); });
}

int64_t Workspace::row_count(int64_t axis) const {
  return axis == wanted_axis ? wanted_count_ : token_count_;
}

Stretch Workspace::batch_rows(int64_t axis) const {
  const auto bytes = static_cast<int64_t>(axis_words(sizes_.batch_rows) * sizeof(uint));
  return description_.whole().part(axis == wanted_axis ? bytes : 0, bytes);
}

void Workspace::copy_page(StateKind kind, StateId source, StateId target) const {
  for (const auto& [id, buffer] : caches_) {
    const CacheShape& shape = graph_.caches[id];
    if (kind == (shape.window > 0 ? StateKind::window_page : StateKind::page)) {
      const int64_t bytes = page_bytes_of(shape);
      device_.copy(buffer.whole().part(source * bytes, bytes),
                   buffer.whole().part(target * bytes, bytes));
    }
  }
}

}  // namespace burro::gpu
