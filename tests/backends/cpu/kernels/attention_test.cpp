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
  Pages(CacheType type, bool are_keys, int filled)
      : type_(type),
        size_(are_keys ? key_size : value_size),
        wholes_(random_floats(are_keys ? "keys" : "values", filled * size_)) {
    const int64_t scale_bytes = type >= CacheType::q8 ? page_tokens * sizeof(float) : 0;
    const int64_t bytes = panel_bytes() + scale_bytes;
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

  // An odd multiple of 8 times a power of two, which every type holds exactly.
  float at(int position, int element) const {
    return (std::floor(wholes_[position * size_ + element] * 7.9F) * 16 + 8) * scale(position);
  }

  std::byte* page(int index) const { return pages_[index].data(); }

 private:
  static float scale(int position) { return std::ldexp(1.0F, -6 - position % 3); }

  void write(int position, int element, int index) const {
    std::byte* bytes = page(position / page_tokens);
    const float value = at(position, element);
    if (type_ == CacheType::f32) {
      reinterpret_cast<float*>(bytes)[index] = value;
    } else if (type_ == CacheType::f16) {
      reinterpret_cast<uint16_t*>(bytes)[index] = float_to_half(value);
    } else {
      write_level(static_cast<int8_t>(value / scale(position)), index, bytes);
      reinterpret_cast<float*>(bytes + panel_bytes())[position % page_tokens] = scale(position);
    }
  }

  void write_level(int8_t level, int index, std::byte* bytes) const {
    const auto code = static_cast<std::byte>(level);
    const std::byte high{0xF0};
    std::byte& target = bytes[index % panel_bytes()];
    if (type_ == CacheType::q8) {
      target = code;
    } else if (index < panel_bytes()) {
      target = (target & high) | code >> 4;
    } else {
      target = (target & ~high) | (code & high);
    }
  }

  int panel_bytes() const { return page_tokens * size_ * bits_of(type_) / 8; }

  CacheType type_;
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
  std::vector<RowResult> attend(CacheType type, std::span<const float> queries,
                                std::span<const int> visible, const Variant& variant) const {
    const int rows = static_cast<int>(visible.size());
    const Pages keys(type, true, visible.back());
    const Pages values(type, false, visible.back());
    const GuardedBytes guarded_queries(queries);
    const GuardedBytes scores(rows * score_stride * sizeof(float));
    const GuardedBytes widened(span_positions * (key_size + value_size + 2 * sizeof(float)));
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
                       .widened = widened.data(),
                       .maxima = maxima.floats(),
                       .totals = totals.floats(),
                       .outputs = outputs.floats()};
    for (int page = 0; page < span_pages; ++page) {
      span.keys[page] = keys.page(page);
      span.values[page] = values.page(page);
    }
    span.keys[span_pages] = keys.page(0);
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
    const Pages keys(CacheType::f32, true, visible);
    const Pages values(CacheType::f32, false, visible);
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

  static constexpr std::array types{CacheType::f32, CacheType::f16, CacheType::q8, CacheType::q4};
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
    for (const CacheType type : types) {
      for (const Variant& variant : variants) {
        const std::vector<RowResult> results = attend(type, queries, staircase, variant);
        for (size_t row = 0; row < staircase.size(); ++row) {
          const RowResult wanted = expected(&queries[row * key_size], staircase[row], variant);
          ASSERT_THAT(
              results[row],
              ::testing::Pointwise(::testing::DoubleNear(variant.cap == 0 ? 2e-5 : 1e-4), wanted))
              << to_string(type) << ", row " << row << ", window " << variant.window;
        }
      }
    }
  }
}

// The earlier the row, the more of the slots hold NaN when it is alone.
TEST_P(AttentionKernelTest, ARowsBitsDependNeitherOnItsCompanyNorOnMaskedSlots) {
  const std::vector<float> queries = random_floats("queries", std::ssize(staircase) * key_size);
  for (const CacheType type : types) {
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
