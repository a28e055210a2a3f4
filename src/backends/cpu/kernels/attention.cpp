#include "backends/cpu/kernels/entry_points.hpp"
#include "backends/cpu/kernels/float_tile.hpp"
#include "backends/cpu/kernels/math.hpp"

// Attention over one span: two float products with a softmax between them.
namespace burro::cpu::BURRO_ISA {
namespace {

int pages_for(int positions) {
  return (positions + page_tokens - 1) / page_tokens;
}

int64_t distance(const std::byte* from, const std::byte* to) {
  return reinterpret_cast<intptr_t>(to) - reinterpret_cast<intptr_t>(from);
}

// Slots beyond a row's last position get scores too, which `exponentiate` overwrites.
template <class Element>
void score(const AttentionSpan& span) {
  const int positions = span.visible[span.row_count - 1];
  const int pages = pages_for(positions);
  for (int page = 0; page < pages; ++page) {
    const int in_page = smaller(page_tokens, positions - page * page_tokens);
    const std::byte* next = page + 1 < pages ? span.keys[page + 1] : span.values[0];
    multiply_floats(FloatProduct<Element>{
        .panels = reinterpret_cast<const Element*>(span.keys[page]),
        .panel_stride = span.key_size * panel_rows,
        .panel_count = (in_page + panel_rows - 1) / panel_rows,
        .columns = span.key_size,
        .rows = span.queries,
        .row_stride = span.key_size,
        .row_count = span.row_count,
        .sums = span.scores + page * page_tokens,
        .sum_panel_stride = panel_rows,
        .sum_row_stride = score_stride,
        .earlier = Earlier::replaced,
        .prefetch_ahead = distance(span.keys[page], next),
    });
  }
}

// Turns one row of scores into exp(score - highest).
void exponentiate(float* scores, int count, float& highest, float& total) {
  // The lanes past the end then hold about 1e-38, which no sum of at least 1 can feel.
  store(scores + count, broadcast(-__builtin_inff()));
  Floats maxima = load_floats(scores);
  for (int index = lanes; index < count; index += lanes) {
    maxima = maximum(maxima, load_floats(scores + index));
  }
  const float top = highest_lane(maxima);
  Floats totals{};
  for (int index = 0; index < count; index += lanes) {
    const Floats weights = exponential(load_floats(scores + index) - top);
    store(scores + index, weights);
    totals += weights;
  }
  highest = top;
  total = sum_of_lanes(totals);
}

// Adds the values at positions [begin, end) to the outputs of the rows from `first_row` on.
template <class Element>
void weigh_values(const AttentionSpan& span, int first_row, int begin, int end) {
  const int64_t output_stride = span.value_panels * panel_rows;
  while (begin < end) {
    const int page = begin / page_tokens;
    const int slot = begin % page_tokens;
    const int count = smaller(end - begin, page_tokens - slot);
    const std::byte* next =
        page + 1 < pages_for(end) ? span.values[page + 1] : span.keys[span_pages];
    multiply_floats(FloatProduct<Element>{
        .panels = reinterpret_cast<const Element*>(span.values[page]) + slot * panel_rows,
        .panel_stride = page_tokens * panel_rows,
        .panel_count = span.value_panels,
        .columns = count,
        .rows = span.scores + first_row * score_stride + begin,
        .row_stride = score_stride,
        .row_count = span.row_count - first_row,
        .sums = span.outputs + first_row * output_stride,
        .sum_panel_stride = panel_rows,
        .sum_row_stride = output_stride,
        .earlier = begin > 0 ? Earlier::continued : Earlier::replaced,
        .prefetch_ahead = distance(span.values[page], next),
    });
    begin += count;
  }
}

// Multiplies a row's first `count` scores by the scales behind each page's `size` bytes a position.
void apply_scales(float* scores, int count, const std::byte* const* pages, int64_t size) {
  for (int index = 0; index < count; index += lanes) {
    const auto* scales =
        reinterpret_cast<const float*>(pages[index / page_tokens] + size * page_tokens);
    store(scores + index, load_floats(scores + index) * load_floats(scales + index % page_tokens));
  }
}

template <class Element>
void attend(const AttentionSpan& span) {
  constexpr bool has_scales = sizeof(Element) == 1;
  score<Element>(span);
  for (int row = 0; row < span.row_count; ++row) {
    float* scores = span.scores + row * score_stride;
    if constexpr (has_scales) {
      apply_scales(scores, span.visible[row], span.keys, span.key_size);
    }
    exponentiate(scores, span.visible[row], span.maxima[row], span.totals[row]);
    if constexpr (has_scales) {
      apply_scales(scores, span.visible[row], span.values, span.value_panels * panel_rows);
    }
  }
  // A staircase: each position goes only to the rows that see it, so a masked slot is never read.
  int done = 0;
  for (int row = 0; row < span.row_count; ++row) {
    weigh_values<Element>(span, row, done, span.visible[row]);
    done = span.visible[row];
  }
}

}  // namespace

AttentionKernel attention(ElementType type) {
  if (type == ElementType::i8) {
    return attend<int8_t>;
  }
  return type == ElementType::f16 ? attend<Half> : attend<float>;
}

}  // namespace burro::cpu::BURRO_ISA
