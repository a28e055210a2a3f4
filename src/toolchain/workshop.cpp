#include "toolchain/workshop.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/units.hpp"
#include "toolchain/model_limits.hpp"

namespace burro {

RunningModel::Fit RunningModel::fit(const Workshop& workshop, const Graph& graph,
                                    const RunShape& shape) {
  constexpr int64_t sides = 2;  // of an encoder-decoder
  PlanOptions options{.precise = workshop.precise,
                      .max_batch_tokens = shape.tokens,
                      .page_count = sides * (pages_for(shape.tokens) + shape.sequences),
                      .slot_count = shape.sequences};
  const Footprint footprint = workshop.backend.measure(graph, options);
  const int64_t working_bytes = footprint.scratch_bytes +
                                footprint.state.sequence_bytes(shape.tokens, shape.tokens) +
                                (shape.sequences - 1) * footprint.state.sequence_bytes(1, 1);
  const int64_t room = std::min(workshop.ledger.free_bytes() - working_bytes,
                                std::max(shape.most_weight_bytes, footprint.largest_step_bytes));
  if (room < footprint.weight_bytes) {
    options.mapped = {.resident_bytes = std::max(room, footprint.largest_step_bytes)};
  }
  return {options, working_bytes +
                       (options.mapped ? options.mapped->resident_bytes : footprint.weight_bytes)};
}

bool RunningModel::fits_whole(const Workshop& workshop, const Graph& graph, const RunShape& shape) {
  return !fit(workshop, graph, shape).options.mapped;
}

RunningModel::RunningModel(const Workshop& workshop, const ModelDescription& model,
                           const Graph& graph, const RunShape& shape)
    : RunningModel(workshop, model, graph, [&] {
        Fit fitted = fit(workshop, graph, shape);
        if (fitted.bytes > workshop.ledger.free_bytes()) {
          fail(
              "steps of {} tokens need {} of memory, and the budget has {} left; use shorter "
              "texts, free some memory or raise --memory",
              shape.tokens, format_bytes(fitted.bytes),
              format_bytes(std::max<int64_t>(0, workshop.ledger.free_bytes())));
        }
        return fitted;
      }()) {}

RunningModel::RunningModel(const Workshop& workshop, const ModelDescription& model,
                           const Graph& graph, const Fit& fitted)
    : reservation_(workshop.ledger, fitted.bytes),
      plan_(workshop.backend.compile(graph, fitted.options)),
      engine_(*plan_, limits_of(model, graph)) {}

void RunningModel::read(std::span<const std::vector<Token>> texts, int64_t wanted_rows,
                        std::string_view activity) {
  Progress progress(activity, std::ssize(texts), Progress::Unit::items);
  for (const std::vector<Token>& text : texts) {
    Sequence sequence = engine_.new_sequence();
    if (engine_.decoder_start()) {
      sequence.restart_with_source(text);
    }
    engine_.feed({&sequence, text, wanted_rows}, ignore_rows);
    progress.advance();
  }
}

}  // namespace burro
