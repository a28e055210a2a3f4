#include "api/networks/text_plans.hpp"

#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "platform/region.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

using generic::Network;

// A network computes the logits of every token that it is given.
constexpr int64_t most_decoder_tokens = 128;

// Each shape needs a plan, so lengths are padded to a multiple of this where a mask allows it.
constexpr int64_t length_step = 16;

// Of one sequence: `before` masked places, those that are known, the step's, and `after` more.
std::vector<Array> text_inputs(const Network& network, const TextPorts& ports,
                               const SequenceStep& step, int64_t before, int64_t after) {
  const int64_t count = std::ssize(step.tokens);
  std::vector<Array> inputs(network.definition().inputs.size(), Array(ElementType::i64, Shape()));
  const auto fill = [&](std::optional<size_t> port, Shape values) {
    if (port) {
      values.resize(values.size() + after);
      inputs[*port] =
          Array::of(network.definition().inputs[*port].type, {1, std::ssize(values)}, values);
    }
  };
  Shape mask(before);
  mask.resize(before + step.start + count, 1);
  Shape segments(std::min(count, step.second_segment));
  segments.resize(count, 1);
  fill(ports.tokens, {step.tokens.begin(), step.tokens.end()});
  fill(ports.mask, mask);
  fill(ports.positions, stretches(step.start, count));
  fill(ports.segments, segments);
  if (ports.has_past) {
    inputs[*ports.has_past] = Array::of(ElementType::boolean, {1}, Shape{step.start});
  }
  return inputs;
}

std::span<const ArrayView> run_on(Network& network, const std::vector<Array>& inputs) {
  std::vector<ArrayView> views;
  std::ranges::transform(inputs, std::back_inserter(views), &Array::view);
  return network.run(views);
}

void check_shape(const ArrayView& output, const Shape& expected) {
  if (output.shape != expected) {
    fail("the network gives {} where {} is expected", to_string(output.shape), to_string(expected));
  }
}

// A page holds each cache's own shape for 64 positions, one cache after another.
class DecoderPlan final : public Plan {
 public:
  DecoderPlan(Network network, TextPorts ports, const PlanOptions& options)
      : network_(std::move(network)),
        ports_(std::move(ports)),
        step_tokens_(step_tokens(ports_, options)),
        page_bytes_(state_sizes_of(ports_).bytes(StateKind::page)),
        page_count_(options.page_count),
        pages_(page_count_ * page_bytes_),
        row_(ports_.width) {
    pages_.use_small_pages();
  }

  int64_t max_batch_tokens() const override { return step_tokens_; }
  StateSizes state_sizes() const override { return state_sizes_of(ports_); }
  int64_t capacity(StateKind kind) const override {
    return kind == StateKind::page ? page_count_ : 0;
  }
  void release(StateKind kind, StateId id) override { release_pages(memory(kind, id)); }

  std::span<std::byte> memory(StateKind /*kind*/, StateId id) override {
    return {pages_.data() + id * page_bytes_, static_cast<size_t>(page_bytes_)};
  }

  Profile profile(FunctionRef<void()> /*runs*/) override { fail("an ONNX model has no profile"); }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    for (int sequence = 0; sequence < std::ssize(batch); ++sequence) {
      const SequenceStep& step = batch[sequence];
      const int64_t count = std::ssize(step.tokens);
      const ArrayView& logits = advance(step);
      check_shape(logits, {1, count, ports_.width});
      for (int64_t index = count - step.wanted_rows; index < count; ++index) {
        logits.elements().read(index * ports_.width, ports_.width, row_.data());
        receive(sequence, index, row_);
      }
    }
  }

 private:
  enum class Way { from_pages, to_pages };

  const ArrayView& advance(const SequenceStep& step) {
    const bool can_pad = ports_.mask && ports_.positions;
    const int64_t padding = can_pad ? round_up(step.start, page_tokens) - step.start : 0;
    const int64_t end = step.start + std::ssize(step.tokens);
    std::vector<Array> inputs = text_inputs(network_, ports_, step, padding, 0);
    int64_t offset = 0;
    for (const TextPorts::Cache& cache : ports_.caches) {
      inputs[cache.input] = Array(cache.type, cache.shape_for(padding + step.start));
      carry(Way::from_pages, {cache, offset, step, inputs[cache.input].view(), padding}, 0,
            step.start);
      offset += cache.position_bytes * page_tokens;
    }
    const std::span<const ArrayView> outputs = run_on(network_, inputs);
    offset = 0;
    for (const TextPorts::Cache& cache : ports_.caches) {
      check_shape(outputs[cache.output], cache.shape_for(padding + end));
      carry(Way::to_pages, {cache, offset, step, outputs[cache.output], padding}, step.start, end);
      offset += cache.position_bytes * page_tokens;
    }
    return outputs.front();
  }

  struct Transfer {
    const TextPorts::Cache& cache;
    int64_t page_offset;
    const SequenceStep& step;
    ArrayView array;
    int64_t padding;
  };

  void carry(Way way, const Transfer& transfer, int64_t first, int64_t end) {
    const auto& [cache, page_offset, step, array, padding] = transfer;
    const int axis = cache.position_axis;
    while (first < end) {
      const int64_t count = std::min(end - first, page_tokens - first % page_tokens);
      const Elements stored(
          cache.type, memory(StateKind::page, step.pages[first / page_tokens]).data() + page_offset,
          Layout::dense(cache.shape_for(page_tokens)).sliced(axis, first % page_tokens, count));
      const Elements given(array.type, array.memory,
                           Layout::dense(array.shape).sliced(axis, padding + first, count));
      const bool stores = way == Way::to_pages;
      copy_elements(stores ? given : stored, stores ? stored : given, 0, stored.size());
      first += count;
    }
  }

  Network network_;
  TextPorts ports_;
  int64_t step_tokens_;
  int64_t page_bytes_;
  int64_t page_count_;
  Region pages_;
  std::vector<float> row_;
};

// The head takes row numbers for tokens, and looks them up in the network's output.
class EncoderPlan final : public Plan {
 public:
  EncoderPlan(Network network, TextPorts ports, std::unique_ptr<Plan> head,
              std::shared_ptr<NetworkStates> states)
      : network_(std::move(network)),
        ports_(std::move(ports)),
        head_(std::move(head)),
        states_(std::move(states)) {}

  int64_t max_batch_tokens() const override { return head_->max_batch_tokens(); }
  StateSizes state_sizes() const override { return head_->state_sizes(); }
  int64_t capacity(StateKind kind) const override { return head_->capacity(kind); }
  void release(StateKind kind, StateId id) override { head_->release(kind, id); }
  std::span<std::byte> memory(StateKind kind, StateId id) override {
    return head_->memory(kind, id);
  }
  Profile profile(FunctionRef<void()> /*runs*/) override { fail("an ONNX model has no profile"); }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    for (int sequence = 0; sequence < std::ssize(batch); ++sequence) {
      SequenceStep step = batch[sequence];
      const std::vector<Token> rows = encode(step);
      step.tokens = rows;
      head_->run({&step, 1}, [&](int /*only*/, int64_t index, std::span<const float> row) {
        receive(sequence, index, row);
      });
    }
  }

 private:
  // Never beyond the longest text, since a table of positions ends there.
  std::vector<Token> encode(const SequenceStep& step) {
    const int64_t count = std::ssize(step.tokens);
    const int64_t padded =
        ports_.mask ? std::min(round_up(count, length_step), max_batch_tokens()) : count;
    const auto outputs = run_on(network_, text_inputs(network_, ports_, step, 0, padded - count));
    const ArrayView& output = outputs.front();
    std::vector<Token> rows(count);
    if (ports_.has_row_for_each_token) {
      check_shape(output, {1, padded, ports_.width});
      std::iota(rows.begin(), rows.end(), 0);
    } else {
      check_shape(output, {1, ports_.width});
    }
    states_->values = output.values<float>();
    return rows;
  }

  Network network_;
  TextPorts ports_;
  std::unique_ptr<Plan> head_;
  std::shared_ptr<NetworkStates> states_;
};

}  // namespace

// Loading reads the whole table once, before there is anything in it.
std::span<const std::byte> NetworkStates::read(int64_t first_row, int64_t row_count,
                                               std::vector<std::byte>& scratch) const {
  if ((first_row + row_count) * width <= std::ssize(values)) {
    return std::as_bytes(std::span(values).subspan(first_row * width, row_count * width));
  }
  scratch.resize(byte_size(ElementType::f32, row_count * width));
  return scratch;
}

StateSizes state_sizes_of(const TextPorts& ports) {
  int64_t bytes = 0;
  for (const TextPorts::Cache& cache : ports.caches) {
    bytes += cache.position_bytes * page_tokens;
  }
  return {{bytes}};
}

int64_t step_tokens(const TextPorts& ports, const PlanOptions& options) {
  return ports.is_decoder() ? most_decoder_tokens : options.max_batch_tokens;
}

std::unique_ptr<Plan> make_decoder_plan(Network network, const TextPorts& ports,
                                        const PlanOptions& options) {
  return std::make_unique<DecoderPlan>(std::move(network), ports, options);
}

std::unique_ptr<Plan> make_encoder_plan(Network network, const TextPorts& ports,
                                        std::unique_ptr<Plan> head,
                                        std::shared_ptr<NetworkStates> states) {
  return std::make_unique<EncoderPlan>(std::move(network), ports, std::move(head),
                                       std::move(states));
}

}  // namespace burro
