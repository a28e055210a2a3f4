#include "engine/packing.hpp"

#include "base/error.hpp"

namespace burro {
namespace {

// The first inputs that fill a batch: at least one.
size_t count_for_one_batch(const Engine& engine, std::span<const WholeInput> inputs) {
  size_t count = 1;
  size_t tokens = inputs.front().tokens.size();
  int64_t pages = pages_for(std::ssize(inputs.front().tokens));
  for (; count < inputs.size() && count < engine.most_sequences(); ++count) {
    tokens += inputs[count].tokens.size();
    pages += pages_for(std::ssize(inputs[count].tokens));
    if (tokens > engine.batch_tokens() || pages > engine.free_pages()) {
      break;
    }
  }
  return count;
}

}  // namespace

void read_packed(Engine& engine, std::span<const WholeInput> inputs, OutputReceiver receive) {
  while (!inputs.empty()) {
    const size_t count = count_for_one_batch(engine, inputs);
    std::vector<Sequence> sequences;
    sequences.reserve(count);
    std::vector<Feed> feeds;
    for (const WholeInput& input : inputs.first(count)) {
      if (input.tokens.empty()) {
        fail("an input is empty, and this model needs at least one token");
      }
      sequences.push_back(engine.new_sequence());
      feeds.push_back({&sequences.back(), input.tokens, 1, input.second_segment});
    }
    engine.feed(feeds, [&](int, int64_t, std::span<const float> row) { receive(row); });
    inputs = inputs.subspan(count);
  }
}

}  // namespace burro
