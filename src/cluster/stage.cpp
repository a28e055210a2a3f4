#include "cluster/stage.hpp"

#include "graph/passes/placement.hpp"

namespace burro::cluster {

StageOptions::StageOptions(const PlanOptions& options)
    : precise(options.precise),
      cache_type(static_cast<int64_t>(options.cache_type)),
      counts{options.max_batch_tokens, options.page_count, options.window_page_count,
             options.slot_count},
      context(options.context) {}

PlanOptions StageOptions::plan_options() const {
  return {.precise = precise != 0,
          .cache_type = static_cast<CacheType>(cache_type),
          .max_batch_tokens = counts[0],
          .page_count = counts[1],
          .window_page_count = counts[2],
          .slot_count = counts[3],
          .context = context};
}

void write_work(MessageWriter& message, std::span<const StateChange> changes,
                std::span<const SequenceStep> batch) {
  message.put_list(changes);
  message.put(batch.size());
  for (const SequenceStep& step : batch) {
    message.put(std::array<int64_t, 3>{step.start, step.wanted_rows, step.slot});
    message.put_list(step.tokens);
    message.put_list(step.pages);
    message.put_list(step.window_pages);
    message.put_list(step.adapter_scales);
  }
}

ReceivedWork::ReceivedWork(MessageReader& message)
    : changes(message.get_list<std::vector<StateChange>>()) {
  const auto next_list = [&]() -> std::span<const int32_t> {
    return lists_.emplace_back(message.get_list<std::vector<int32_t>>());
  };
  for (auto left = message.get<size_t>(); left > 0; --left) {
    const auto [start, wanted_rows, slot] = message.get<std::array<int64_t, 3>>();
    batch.push_back(
        {.tokens = next_list(),
         .start = start,
         .pages = next_list(),
         .wanted_rows = wanted_rows,
         .window_pages = next_list(),
         .slot = static_cast<StateId>(slot),
         .adapter_scales = scales_.emplace_back(message.get_list<std::vector<float>>())});
  }
}

Stage::Stage(Backend& backend, const Graph& graph, size_t begin, size_t end,
             const PlanOptions& options)
    : plan_(backend.compile(stage_of(graph, begin, end, &crossing_, &crossing_), options)) {}

void Stage::apply(const StateChange& change) const {
  if (plan_->state_sizes().bytes(change.kind) == 0) {
    return;
  }
  if (change.source == no_state) {
    plan_->release(change.kind, change.target);
  } else {
    plan_->copy(change.kind, change.source, change.target);
  }
}

void Stage::run(std::span<const SequenceStep> batch, MessageReader* source, MessageWriter* sink,
                RowReceiver receive) {
  crossing_.source = source;
  crossing_.sink = sink;
  plan_->run(batch, receive);
}

void Stage::Crossing::exchange(std::span<const HostRows> inputs, std::span<const HostRows> outputs,
                               int64_t /*first_row*/) {
  for (const HostRows& rows : inputs) {
    for (int64_t row = 0; row < rows.count; ++row) {
      sink->put_bytes(rows.row(row));
    }
  }
  for (const HostRows& rows : outputs) {
    for (int64_t row = 0; row < rows.count; ++row) {
      source->get_bytes(rows.row(row));
    }
  }
}

}  // namespace burro::cluster
