// Choosing each token's experts.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "backends/cpu/steps/row_step.hpp"

namespace burro::cpu {
namespace {

constexpr float out_of_the_running = -std::numeric_limits<float>::infinity();

// From the highest down. Whatever the scores, even NaN, the choices are different indices.
void choose_highest(std::span<const float> scores, std::span<int32_t> choices) {
  for (size_t index = 0; index < scores.size(); ++index) {
    size_t place = std::min(index, choices.size());
    for (; place > 0 && scores[index] > scores[choices[place - 1]]; --place) {
      if (place < choices.size()) {
        choices[place] = choices[place - 1];
      }
    }
    if (place < choices.size()) {
      choices[place] = static_cast<int32_t>(index);
    }
  }
}

// The highest share always stays, as do all if one is NaN.
void drop_weak(float least_share, std::span<int32_t> choices, std::span<float> shares) {
  const float least = least_share * std::ranges::max(shares);
  const float whole = std::accumulate(shares.begin(), shares.end(), 0.0F);
  for (size_t choice = 0; choice < choices.size(); ++choice) {
    if (least > 0 && shares[choice] < least) {
      choices[choice] = no_expert;
      shares[choice] = 0;
    }
  }
  const float kept = std::accumulate(shares.begin(), shares.end(), 0.0F);
  for (float& share : shares) {
    share *= kept > 0 ? whole / kept : 1;
  }
}

class Router {
 public:
  Router(Machine& machine, const Node& node, const ops::Route& op)
      : machine_(machine),
        op_(op),
        logits_(machine.workspace.buffer(op.logits)),
        shares_(machine.workspace.buffer(node.outputs.back())),
        preferences_(machine.weights.vector(machine.graph, op.preferences)),
        scales_(machine.weights.vector(machine.graph, op.scales)) {
    machine.workspace.need_thread_scratch(scratch_rows * logits_.stride);
  }

  void operator()(const RowTask& task) const {
    const std::span<const float> logits(logits_.row(task.row), logits_.width);
    const std::span<float> scores = scratch(task, ScratchRow::scores);
    const std::span choices(reinterpret_cast<int32_t*>(task.output), op_.count);
    score(logits, scores);
    // Scores may round to the same number where logits differ.
    const bool is_plain = preferences_ == nullptr && op_.groups == 1;
    choose_highest(is_plain ? logits : ranks(task, scores), choices);
    float total = op_.renormalize ? std::numeric_limits<float>::min() : 1;
    for (const int32_t choice : choices) {
      total += op_.renormalize ? scores[choice] : 0;
    }
    std::ranges::transform(choices, shares_.row(task.row), [&](int32_t choice) {
      return scores[choice] / total * (scales_ != nullptr ? scales_[choice] : 1);
    });
    if (op_.least_share > 0) {
      drop_weak(op_.least_share, choices, {shares_.row(task.row), choices.size()});
    }
  }

 private:
  enum class ScratchRow { scores, ranks, merits, groups };
  static constexpr int scratch_rows = 4;

  template <class Element = float>
  std::span<Element> scratch(const RowTask& task, ScratchRow row) const {
    std::byte* memory = machine_.workspace.thread_scratch(task.thread);
    return {reinterpret_cast<Element*>(memory + static_cast<int>(row) * logits_.stride),
            static_cast<size_t>(logits_.width)};
  }

  void score(std::span<const float> logits, std::span<float> scores) const {
    if (op_.scoring == Scoring::sigmoid) {
      machine_.kernels.activate(Activation::sigmoid, logits.data(), logits_.width, scores.data());
      return;
    }
    const float top = std::ranges::max(logits);
    std::ranges::transform(logits, scores.begin(), [top](float logit) { return logit - top; });
    machine_.kernels.activate(Activation::exp, scores.data(), logits_.width, scores.data());
    const float factor = 1 / std::reduce(scores.begin(), scores.end());
    std::ranges::transform(scores, scores.begin(), [factor](float odds) { return odds * factor; });
  }

  // What the choice goes by.
  std::span<const float> ranks(const RowTask& task, std::span<const float> scores) const {
    const std::span<float> preferred = scratch(task, ScratchRow::ranks);
    for (size_t expert = 0; expert < scores.size(); ++expert) {
      preferred[expert] = scores[expert] + (preferences_ != nullptr ? preferences_[expert] : 0);
    }
    const int64_t size = logits_.width / op_.groups;
    const std::span<float> merits = scratch(task, ScratchRow::merits).first(op_.groups);
    for (int64_t group = 0; group < op_.groups; ++group) {
      merits[group] = merit(preferred.subspan(group * size, size));
    }
    const auto order = scratch<int32_t>(task, ScratchRow::groups).first(op_.groups);
    choose_highest(merits, order);
    for (const int32_t group : order.subspan(op_.chosen_groups)) {
      std::ranges::fill(preferred.subspan(group * size, size), out_of_the_running);
    }
    return preferred;
  }

  float merit(std::span<const float> members) const {
    std::array<int32_t, 2> best{};
    choose_highest(members, best);
    const bool counts_two = op_.scoring == Scoring::sigmoid && members.size() > 1;
    return members[best[0]] + (counts_two ? members[best[1]] : 0);
  }

  Machine& machine_;
  ops::Route op_;
  Buffer logits_;
  Buffer shares_;
  const float* preferences_;
  const float* scales_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Route& op) {
  return row_step(machine, node, Router(machine, node, op));
}

}  // namespace burro::cpu
