// Each pattern is found, and its tuned kernel gives what the basic ops give.

#include <gmock/gmock.h>

#include <cmath>

#include "backends/cpu/cpu_backend.hpp"
#include "graph/generic/layers.hpp"
#include "graph/generic/network.hpp"
#include "graph/passes/fuse_tensors.hpp"
#include "kernels/kernel_test.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace burro::generic {
namespace {

using testing::fails_with;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Terms = std::vector<Term>;
using Formula = std::function<Term(const Terms&)>;
using Kinds = std::vector<size_t>;

template <class... Kind>
Kinds kinds() {
  return {TensorOp::Kind(Kind{}).index()...};
}

Array random_array(const Shape& shape, const std::string& seed,
                   ElementType type = ElementType::f32) {
  return Array::of(type, shape,
                   testing::random_floats(seed + to_string(shape), element_count(shape)));
}

Term weights(const Term& beside, const Shape& shape, ElementType type = ElementType::f32) {
  return beside.builder->constant(random_array(shape, "weights", type));
}

Definition define(size_t inputs, const Formula& formula) {
  return {std::vector<Port>(inputs, {"x", ElementType::f32}),
          {{"y", ElementType::f32}},
          [formula](Builder& /*builder*/, const Terms& terms) { return Terms{formula(terms)}; }};
}

Kinds fused_kinds(const std::vector<Shape>& shapes, const Formula& formula) {
  Builder builder;
  Terms inputs;
  for (const Shape& shape : shapes) {
    inputs.push_back(builder.input(ElementType::f32, shape));
  }
  const Term output = formula(inputs);
  Graph graph = std::move(builder).finish({output}, {ElementType::f32});
  fuse_tensors(graph);
  Kinds found;
  for (size_t index = 1; index + 1 < graph.nodes.size(); ++index) {
    found.push_back(kind_of(graph.nodes[index]).index());
  }
  return found;
}

class GenericTest : public ::testing::TestWithParam<std::string_view> {
 protected:
  void check(const std::vector<Shape>& shapes, const Kinds& expected, const Formula& formula) {
    EXPECT_EQ(fused_kinds(shapes, formula), expected);
    std::vector<Array> arrays;
    std::vector<ArrayView> inputs;
    inputs.reserve(shapes.size());
    for (const Shape& shape : shapes) {
      inputs.push_back(
          arrays.emplace_back(random_array(shape, std::to_string(arrays.size()))).view());
    }
    Network plain(define(shapes.size(), formula), *backend, {.plain = true});
    Network tuned(define(shapes.size(), formula), *backend);
    const std::vector<float> values = plain.run(inputs).front().values<float>();
    tuned.run(inputs);
    const int64_t before = testing::allocations;
    const ArrayView& output = tuned.run(inputs).front();
    EXPECT_EQ(testing::allocations, before);
    EXPECT_THAT(output.values<float>(), Pointwise(FloatNear(5e-5), values));
  }

  ThreadTeam team{2};
  std::unique_ptr<Backend> backend = make_cpu_backend(team, GetParam());
};

TEST_P(GenericTest, ALinearLayerTakesInItsBiasResidualAndActivation) {
  for (const ElementType type : {ElementType::f32, ElementType::f16, ElementType::bf16}) {
    for (const int64_t rows : {1, 7, 131}) {
      check({{rows, 300}, {rows, 70}}, kinds<Linear>(), [type](const Terms& x) {
        const Term sums = matmul(x[0], weights(x[0], {300, 70}, type));
        return activate(sums / 4 + weights(sums, {70}) + x[1], Activation::gelu_tanh);
      });
    }
  }
}

TEST_P(GenericTest, AConvolutionTakesInABatchNormAndKeepsItsChannelsLast) {
  const Sliding sliding{{3, 2}, {2, 1}, {1, 2}, {1, 0}, {1, 3}};
  check({{2, 5, 9, 8}}, kinds<Assemble, Assemble, Linear, Linear, Map>(), [&](const Terms& x) {
    const Term sums = convolve(x[0], weights(x[0], {18, 5, 3, 2}), sliding, 1);
    const Term normal = (sums - weights(sums, {18, 1, 1})) * weights(sums, {18, 1, 1});
    const Sliding point{{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}};
    return convolve(activate(normal, Activation::relu), weights(sums, {3, 18, 1, 1}), point, 1);
  });
}

TEST_P(GenericTest, WideConvolutionsOfThreeByThreeGiveTheSameByWinogradsMethod) {
  for (const Shape& shape : {Shape{1, 32, 2, 2}, Shape{2, 36, 7, 9}, Shape{1, 32, 5, 62}}) {
    check({shape}, kinds<Assemble, Assemble, Linear, Map>(), [&](const Terms& x) {
      const Term sums = convolve(x[0], weights(x[0], {70, shape[1], 3, 3}),
                                 {{3, 3}, {1, 1}, {1, 1}, {1, 1}, {1, 1}}, 1);
      return activate(sums + weights(sums, {70, 1, 1}), Activation::relu);
    });
  }
}

TEST_P(GenericTest, ProductsOfComputedValuesMayHaveAnyAxes) {
  check({{3, 1, 50, 270}, {2, 21, 270}}, kinds<Reduce>(),
        [](const Terms& x) { return matmul(x[0], move_axis(x[1], 1, 2)); });
  check({{1, 12, 6}}, kinds<Assemble, Reduce, Map>(), [](const Terms& x) {
    return convolve(x[0], weights(x[0], {15, 4, 3}), {{3}, {1}, {1}, {0}, {0}}, 3);
  });
}

TEST_P(GenericTest, ActivationsAreFoundHoweverTheyAreSpelt) {
  for (const Activation kind : {Activation::silu, Activation::gelu_tanh, Activation::gelu_erf,
                                Activation::sigmoid, Activation::tanh, Activation::relu}) {
    check({{3, 37}}, kinds<Map, Activate>(),
          [kind](const Terms& x) { return activate(x[0] * 6, kind); });
  }
  check({{37}}, kinds<Activate>(), [](const Terms& x) {
    return (map(Function::erf, {x[0] * 0.70710678}) * 0.5 + 0.5) * x[0];
  });
  // Near misses stay as they are.
  check({{37}}, kinds<Map, Activate, Map>(),
        [](const Terms& x) { return x[0] * activate(x[0] * 1.702, Activation::sigmoid); });
  check({{37}}, kinds<Map>(), [](const Terms& x) { return maximum(x[0], 0.001); });
}

TEST_P(GenericTest, NormsAndSoftmaxAreFoundAlongTheLastAxisOnly) {
  for (const NormKind kind : {NormKind::layer, NormKind::rms}) {
    check({{2, 5, 21}}, kinds<Normalize>(), [kind](const Terms& x) {
      return normalize(x[0], kind, {-1}, 0.1) * weights(x[0], {21}) + weights(x[0], {21});
    });
  }
  check({{5, 21}}, kinds<Softmax>(), [](const Terms& x) { return softmax(x[0], 1); });
  check({{21, 21}}, kinds<Reduce, Map, Map, Reduce, Map>(),
        [](const Terms& x) { return softmax(x[0], 0); });
}

TEST_P(GenericTest, AttentionIsOneStep) {
  // Some queries see no key.
  const auto attend = [](const Terms& x) {
    const auto heads = [](const Term& term) { return move_axis(term, 2, 1); };
    const Term mask = select(less(x[3], -0.5), -INFINITY, x[3]);
    const Term shares = softmax(matmul(heads(x[0]), move_axis(heads(x[1]), 3, 2)) / 3 + mask, -1);
    return matmul(select(map(Function::is_nan, {shares}), 0, shares), heads(x[2]));
  };
  for (const int64_t mask_width : {1, 19}) {
    check({{2, 50, 3, 10}, {2, 19, 3, 10}, {2, 19, 3, 20}, {2, 1, 50, mask_width}},
          kinds<Map, Map, Attention>(), attend);
  }
}

ON_EVERY_INSTRUCTION_SET(GenericTest);

class NetworkTest : public ::testing::Test {
 protected:
  ThreadTeam team{2};
  std::unique_ptr<Backend> backend = make_cpu_backend(team);
};

TEST_F(NetworkTest, CompilesAgainWhenAValueThatSetsAShapeChanges) {
  int builds = 0;
  Network network(define(2,
                         [&](const Terms& x) {
                           ++builds;
                           return slice(x[0], 0, 0, x[1].integers().front());
                         }),
                  *backend);
  const Array values = Array::of<float>(ElementType::f32, {3}, {4, 5, 6});
  for (const float count : {2, 2, 1, 2}) {
    const Array wanted = Array::of<float>(ElementType::f32, {}, {count});
    EXPECT_EQ(network.run(std::array{values.view(), wanted.view()}).front().values<float>().back(),
              3 + count);
  }
  EXPECT_EQ(builds, 3);  // the first only finds out that it needs the value
}

TEST_F(NetworkTest, RefusesWhatWouldExceedTheBudget) {
  const auto spread = [](const Terms& x) { return broadcast(x[0], {1 << 20, 1 << 10}) + 1; };
  Network network(define(1, spread), *backend, {.memory_bytes = 1 << 30});
  const Array one(ElementType::f32, Shape{1});
  EXPECT_THAT([&] { network.run(std::array{one.view()}); }, fails_with("4.0 GiB", "budget"));
}

}  // namespace
}  // namespace burro::generic
