#include "support/mixer_graphs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "graph/builder.hpp"
#include "support/random.hpp"

namespace burro::testing {
namespace {

class Mixers {
 public:
  explicit Mixers(int64_t vocabulary)
      : input_(graph_.gather(constant({vocabulary, width}), graph_.tokens())) {}

  Graph finish(ValueId mixed) {
    return graph_.finish(graph_.matmul(mixed, constant({width, graph_.width(mixed)})));
  }

  ValueId attention(int64_t window, bool has_extras) {
    const CacheId cache = graph_.cache({2, 13, 21, window});
    graph_.store_key_value({rows(2 * 13), rows(2 * 21), cache});
    return graph_.attention({
        .queries = rows(6 * 13),
        .cache = cache,
        .scale = 0.4F,
        .cap = has_extras ? 1.5F : 0,
        .distance_biases = has_extras ? constant({6, 2 * 9 + 1}) : no_value,
        .sinks = has_extras ? constant({6}) : no_value,
    });
  }

  ValueId plain_attention(int64_t window, Reach reach) {
    const CacheId cache = graph_.cache({1, 12, 10, window});
    graph_.store_key_value({rows(12), rows(10), cache});
    return graph_.attention({.queries = rows(2 * 12),
                             .cache = cache,
                             .scale = 0.4F,
                             .reach = reach,
                             .cap = 1.5F,
                             .sinks = constant({2})});
  }

  ValueId latent() {
    const ValueId by_head = graph_.matmul_by_head(rows(3 * 11), constant({3, 70, 11}));
    const ValueId joined = graph_.join_heads(by_head, graph_.slice(rows(20), 3, 15), 3);
    return graph_.multiply(graph_.soft_cap(joined, 2), graph_.sum_heads(rows(3 * 7), 3));
  }

  ValueId convolution() {
    const ValueId first =
        graph_.convolve({rows(37), constant({4, 37}), constant({37}), Activation::silu});
    return graph_.subtract(graph_.convolve({first, constant({1, 37})}),
                           graph_.convolve({first, constant({2, 37})}));
  }

  ValueId gated(HeadOrder order, bool corrects) {
    return graph_.scan(ops::GatedScan{rows(2 * 9), unit_heads(2, 9), rows(6 * 41), shares(6),
                                      shares(6), 2, order, corrects});
  }

  ValueId selective() {
    const std::vector<float> magnitudes = random_floats("rates", 5 * 45);
    std::vector<float> rates(magnitudes.size());
    std::ranges::transform(magnitudes, rates.begin(), [](float rate) { return -std::abs(rate); });
    return graph_.scan(
        ops::SelectiveScan{rows(5), rows(5), rows(45), shares(45),
                           graph_.constant(Weight::from_floats("rates", {5, 45}, rates))});
  }

  ValueId wkv() {
    const int64_t all = 3 * 35;
    const ValueId scanned = graph_.scan(ops::WkvScan{rows(all), rows(all), rows(all), shares(all),
                                                     shares(all), unit_heads(3, 35), 3});
    return graph_.norm({scanned, constant({all}), constant({all}), NormKind::layer, 1e-2F, 35});
  }

  ValueId decaying_wkv() {
    const int64_t all = 3 * 35;
    // The first token recalls nothing, and a row of zeros has no relative error.
    const ValueId values = rows(all);
    return graph_.add(values, graph_.scan(ops::WkvScan{unit_heads(3, 35), rows(all), values,
                                                       shares(all), no_value, no_value, 3}));
  }

  ValueId ungated_experts() {
    const Routing routing = graph_.route({rows(5), 2, true});
    return graph_.experts({input_, routing.choices, routing.shares, constant({5, 19, width}),
                           no_value, constant({5, width, 19}), Activation::relu_squared});
  }

  ValueId grouped_experts(Scoring scoring, int64_t groups) {
    const Routing routing =
        graph_.route({rows(12), 3, scoring == Scoring::sigmoid, scoring, constant({12}),
                      constant({12}), groups, (groups + 1) / 2});
    return graph_.experts({input_, routing.choices, routing.shares, constant({12, 19, width}),
                           constant({12, 19, width}), constant({12, width, 19}),
                           Activation::clamped_silu, Activation::clamped_plus_one,
                           constant({12, 19}), constant({12, 19}), constant({12, width})});
  }

 private:
  static constexpr int64_t width = 23;

  ValueId constant(const Shape& shape) {
    return graph_.constant(random_weight(std::to_string(++made_), shape));
  }
  ValueId rows(int64_t outputs) { return graph_.matmul(input_, constant({outputs, width})); }
  ValueId shares(int64_t outputs) { return graph_.activate(rows(outputs), Activation::sigmoid); }
  ValueId unit_heads(int64_t heads, int64_t size) {
    return graph_.norm(
        {.input = rows(heads * size), .kind = NormKind::length, .epsilon = 1e-6F, .size = size});
  }

  GraphBuilder graph_;
  int made_ = 0;
  ValueId input_;
};

}  // namespace

std::map<std::string, Graph> mixer_graphs(int64_t vocabulary) {
  std::map<std::string, Graph> graphs;
  const auto add = [&](const std::string& name, auto mixer, auto... arguments) {
    Mixers mixers(vocabulary);
    graphs[name] = mixers.finish(std::invoke(mixer, mixers, arguments...));
  };
  add("window", &Mixers::attention, 70, false);
  add("window of one", &Mixers::attention, 1, false);
  add("long window with a cap, biases and sinks", &Mixers::attention, 270, true);
  add("long window with a cap and sinks", &Mixers::plain_attention, 270, Reach::earlier);
  add("chunks", &Mixers::plain_attention, 50, Reach::chunk);
  add("products by head", &Mixers::latent);
  add("convolution", &Mixers::convolution);
  add("gated scan", &Mixers::gated, HeadOrder::grouped, false);
  add("delta rule", &Mixers::gated, HeadOrder::cyclic, true);
  add("selective scan", &Mixers::selective);
  add("wkv scan", &Mixers::wkv);
  add("wkv scan without erasing", &Mixers::decaying_wkv);
  add("ungated experts", &Mixers::ungated_experts);
  add("softmax experts", &Mixers::grouped_experts, Scoring::softmax, 4);
  add("sigmoid experts", &Mixers::grouped_experts, Scoring::sigmoid, 4);
  add("preferred experts", &Mixers::grouped_experts, Scoring::sigmoid, 1);
  return graphs;
}

}  // namespace burro::testing
