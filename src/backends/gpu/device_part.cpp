#include "backends/gpu/device_part.hpp"

#include <algorithm>
#include <utility>

#include "base/progress.hpp"
#include "base/stopwatch.hpp"

namespace burro::gpu {

DevicePart::DevicePart(Device& device, ThreadTeam& team, Graph graph, Share share)
    : device_(device),
      graph_(std::move(graph)),
      share_(std::move(share)),
      workspace_(device, team, graph_, share_.excursions, share_.sizes) {
  Progress progress("loading onto the GPU", share_.weight_bytes, Progress::Unit::bytes);
  for (const Excursion& excursion : share_.excursions) {
    visits_.emplace_back(*this, excursion);
    for (size_t node = excursion.begin; node < excursion.end; ++node) {
      steps_[node] = make_step(workspace_, graph_.nodes[node]);
      for (const ValueId id : matrices_of(graph_.nodes[node])) {
        progress.advance(workspace_.matrix(id).layout.bytes());
      }
    }
  }
  device.finish();
}

Graph DevicePart::host_graph() {
  std::vector<Partner*> partners;
  for (Visit& visit : visits_) {
    partners.push_back(&visit);
  }
  return without_excursions(graph_, share_.excursions, partners);
}

// Not at once, since only a run may fail.
void DevicePart::copy_page(StateKind kind, StateId source, StateId target) {
  copies_.push_back({kind, source, target});
}

Profile DevicePart::profile(FunctionRef<void()> runs) {
  profile_.emplace();
  runs();
  Profile ops;
  for (const auto& [name, op] : *profile_) {
    ops.push_back(op);
  }
  profile_.reset();
  return ops;
}

void DevicePart::Visit::exchange(std::span<const HostRows> inputs,
                                 std::span<const HostRows> outputs, int64_t first_row) {
  part_.catch_up();
  for (size_t index = 0; index < inputs.size(); ++index) {
    part_.send(excursion_.sent[index], inputs[index], first_row);
  }
  for (size_t node = excursion_.begin; node < excursion_.end; ++node) {
    const int64_t all = part_.workspace_.row_count(part_.graph_.axis_of(part_.graph_.nodes[node]));
    if (all > 0) {
      part_.run(node, {first_row, excursion_.is_head ? std::min(head_rows, all - first_row) : all});
    }
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    part_.fetch(excursion_.returned[index], outputs[index], first_row);
  }
}

void DevicePart::catch_up() {
  if (batch_) {
    workspace_.describe(*batch_);
    batch_.reset();
  }
  for (const PageCopy& copy : copies_) {
    workspace_.copy_page(copy.kind, copy.source, copy.target);
  }
  copies_.clear();
}

void DevicePart::send(ValueId id, const HostRows& rows, int64_t first_row) {
  if (rows.count > 0) {
    const Stretch target = workspace_.value(id, {first_row, rows.count});
    device_.write(target, [&](std::byte* first) {
      for (int64_t row = 0; row < rows.count; ++row) {
        std::ranges::copy(rows.row(row), first + row * target.bytes / rows.count);
      }
    });
  }
}

void DevicePart::fetch(ValueId id, const HostRows& rows, int64_t first_row) {
  if (rows.count > 0) {
    const Stretch source = workspace_.value(id, {first_row, rows.count});
    device_.read(source, [&](const std::byte* first) {
      for (int64_t row = 0; row < rows.count; ++row) {
        std::copy_n(first + row * source.bytes / rows.count, rows.row_bytes, rows.row(row).data());
      }
    });
  }
}

void DevicePart::run(size_t node, const Rows& rows) {
  if (!profile_) {
    steps_.at(node)(rows);
    return;
  }
  device_.finish();
  const Stopwatch stopwatch;
  steps_.at(node)(rows);
  device_.finish();
  record(graph_.nodes[node], rows, stopwatch.seconds());
}

// Of experts, it counts as many as the tokens could have chosen.
void DevicePart::record(const Node& node, const Rows& rows, double seconds) {
  const auto* experts = std::get_if<ops::Experts>(&node.op);
  const int64_t uses = rows.count * (experts != nullptr ? graph_.width(experts->choices) : 1);
  std::string name = fmt::format("GPU {}", name_of(node.op));
  Work work;
  for (const ValueId id : matrices_of(node)) {
    const MatrixLayout& layout = workspace_.matrix(id).layout;
    const ProductParameters& shape = layout.parameters;
    name +=
        fmt::format(" {} {}x{}", traits(graph_.values[id].type).name, shape.rows, shape.columns);
    work += {1.0 * layout.bytes() / layout.matrices * std::min(uses, layout.matrices),
             1.0 * uses * shape.rows * shape.columns};
  }
  OpProfile& op = profile_->try_emplace(name, OpProfile{name}).first->second;
  ++op.calls;
  op.seconds += seconds;
  op.work += work;
}

}  // namespace burro::gpu
