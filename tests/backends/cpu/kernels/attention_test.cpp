#include <cmath>
#include <cstring>
#include <deque>

#include "kernel_test.hpp"
#include "tensor/float16.hpp"

namespace burro::cpu {
namespace {

constexpr int key_size = 13;
constexpr int value_panels = 3;
constexpr int value_size = value_panels * panel_rows;

// The keys or the values of a span, in guarded pages. Slots from `filled` on hold NaN.
class Pages {
 public:
  Pages(ElementType type, bool are_keys, int filled)
      : type_(type),
        size_(are_keys ? key_size : value_size),
        wholes_(random_floats(are_keys ? "keys" : "values", filled * size_)) {
    const int64_t scale_bytes = type == ElementType::i8 ? page_tokens * sizeof(float) : 0;
    const int64_t bytes = byte_size(type, page_tokens * size_) + scale_bytes;
    for (int page = 0; page < span_pages; ++page) {
      std::memset(pages_.emplace_back(bytes).data(), 0xFF, bytes);
    }
    for (int position = 0; position < filled; ++position) {
      const int slot = position % page_tokens;
      for (int element = 0; element < size_; ++element) {
        const int in_keys = (slot / panel_rows * size_ + element) * panel_rows + slot % panel_rows;
        const int in_values =
            (element / panel_rows * page_tokens + slot) * panel_rows + element % panel_rows;
        write(position, element, are_keys ? in_keys : in_values);
      }
    }
  }

  // A whole number times a power of two, which every type holds exactly.
  float at(int position, int element) const {
    return std::round(wholes_[position * size_ + element] * INT8_MAX) * scale(position);
  }

  std::byte* page(int index) const { return pages_[index].data(); }

 private:
  static float scale(int position) { return std::ldexp(1.0F, -6 - position % 3); }

  void write(int position, int element, int index) const {
    std::byte* bytes = page(position / page_tokens);
    const float value = at(position, element);
    if (type_ == ElementType::f32) {
      reinterpret_cast<float*>(bytes)[index] = value;
    } else if (type_ == ElementType::f16) {
      reinterpret_cast<uint16_t*>(bytes)[index] = float_to_half(value);
    } else {
      reinterpret_cast<int8_t*>(bytes)[index] = static_cast<int8_t>(value / scale(position));
      reinterpret_cast<float*>(bytes + page_tokens * size_)[position % page_tokens] =
          scale(position);
    }
  }

  ElementType type_;
  int size_;
  std::vector<float> wholes_;
  std::deque<GuardedBytes> pages_;
};

// A row's highest score, its total, and then its outputs.
using RowResult = std::vector<double>;

// What changes a row's scores, apart from its end.
struct Variant {
  int window = span_positions;
  float cap = 0;
  bool has_biases = false;

  int begin_for(int end) const { return std::max(0, end - window); }
  float bias(int position) const { return has_biases ? static_cast<float>(position % 7) / 4 : 0; }
};

class AttentionKernelTest : public KernelTest {
 protected:
  std::vector<RowResult> attend(ElementType type, std::span<const float> queries,
                                std::span<const int> visible, const Variant& variant) const {
    const int rows = static_cast<int>(visible.size());
    const Pages keys(type, true, visible.back());
    const Pages values(type, false, visible.back());
    const GuardedBytes guarded_queries(queries);
    const GuardedBytes scores(rows * score_stride * sizeof(float));
    const GuardedBytes maxima(rows * sizeof(float));
    const GuardedBytes totals(rows * sizeof(float));
    const GuardedBytes outputs(std::vector<float>(rows * value_size, NAN));
    const GuardedBytes biases(rows * score_stride * sizeof(float));
    for (int index = 0; index < rows * score_stride; ++index) {
      biases.floats()[index] = variant.bias(index % score_stride);
    }
    std::vector<int> begins(rows);
    std::ranges::transform(visible, begins.begin(),
                           [&](int end) { return variant.begin_for(end); });
    AttentionSpan span{.queries = guarded_queries.floats(),
                       .begins = begins.data(),
                       .ends = visible.data(),
                       .row_count = rows,
                       .key_size = key_size,
                       .value_panels = value_panels,
                       .cap = variant.cap,
                       .biases = variant.has_biases ? biases.floats() : nullptr,
                       .scores = scores.floats(),
                       .maxima = maxima.floats(),
                       .totals = totals.floats(),
                       .outputs = outputs.floats()};
    for (int page = 0; page < span_pages; ++page) {
      span.keys[page] = keys.page(page);
      span.values[page] = values.page(page);
    }
    kernels.attention(type)(span);
    std::vector<RowResult> results;
    for (int row = 0; row < rows; ++row) {
      RowResult& result =
          results.emplace_back(RowResult{maxima.floats()[row], totals.floats()[row]});
      std::copy_n(outputs.floats() + row * value_size, value_size, std::back_inserter(result));
    }
    return results;
  }

  static RowResult expected(const float* query, int visible, const Variant& variant) {
    const Pages keys(ElementType::f32, true, visible);
    const Pages values(ElementType::f32, false, visible);
    std::vector<double> scores(visible);
    for (int index = 0; index < visible * key_size; ++index) {
      const int element = index % key_size;
      scores[index / key_size] += double{query[element]} * keys.at(index / key_size, element);
    }
    for (int position = 0; position < visible; ++position) {
      double& score = scores[position];
      score = (variant.cap == 0 ? score : variant.cap * std::tanh(score / variant.cap)) +
              variant.bias(position);
      score = position < variant.begin_for(visible) ? -INFINITY : score;
    }
    RowResult result(2 + value_size);
    result[0] = std::ranges::max(scores);
    for (int position = 0; position < visible; ++position) {
      const double weight = std::exp(scores[position] - result[0]);
      result[1] += weight;
      for (int element = 0; element < value_size; ++element) {
        result[2 + element] += weight * values.at(position, element);
      }
    }
    return result;
  }

  static constexpr std::array types{ElementType::f32, ElementType::f16, ElementType::i8};
  static constexpr std::array<Variant, 3> variants{
      {{}, {.window = 125}, {.cap = 2, .has_biases = true}}};
  const std::vector<int> staircase{1, 2, 2, 15, 16, 17, 63, 64, 65, 130, 130, 255, span_positions};
};

TEST_P(AttentionKernelTest, AgreesWithDoublePrecisionEvenOnHugeScores) {
  for (const float factor : {1.0F, 4096.0F}) {
    std::vector<float> queries = random_floats("queries", std::ssize(staircase) * key_size);
    for (float& query : queries) {
      query = std::round(query * 16) / 16 * factor;  // so that the scores are exact
    }
    for (const ElementType type : types) {
      for (const Variant& variant : variants) {
        const std::vector<RowResult> results = attend(type, queries, staircase, variant);
        for (size_t row = 0; row < staircase.size(); ++row) {
          const RowResult wanted = expected(&queries[row * key_size], staircase[row], variant);
          ASSERT_THAT(
              results[row],
              ::testing::Pointwise(::testing::DoubleNear(variant.cap == 0 ? 2e-5 : 1e-4), wanted))
              << traits(type).name << ", row " << row << ", window " << variant.window;
        }
      }
    }
  }
}

// The earlier the row, the more of the slots hold NaN when it is alone.
TEST_P(AttentionKernelTest, ARowsBitsDependNeitherOnItsCompanyNorOnMaskedSlots) {
  const std::vector<float> queries = random_floats("queries", std::ssize(staircase) * key_size);
  for (const ElementType type : types) {
    for (const Variant& variant : variants) {
      const std::vector<RowResult> together = attend(type, queries, staircase, variant);
      const auto part = [&](size_t first, size_t count) {
        return attend(type, std::span(queries).subspan(first * key_size, count * key_size),
                      std::span(staircase).subspan(first, count), variant);
      };
      for (size_t rows = 1; rows < staircase.size(); ++rows) {
        ASSERT_THAT(part(0, rows),
                    ::testing::ElementsAreArray(together.begin(), together.begin() + rows));
        ASSERT_THAT(part(rows, 1), ::testing::ElementsAre(together[rows]));
      }
    }
  }
}

ON_EVERY_INSTRUCTION_SET(AttentionKernelTest);

}  // namespace
}  // namespace burro::cpu
