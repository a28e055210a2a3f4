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

// Slots that a row does not see get scores too, which `exponentiate` overwrites.
template <class Element>
void score(const AttentionSpan& span) {
  const int positions = span.ends[span.row_count - 1];
  const int pages = pages_for(positions);
  for (int page = span.begins[0] / page_tokens; page < pages; ++page) {
    const int first_panel = larger(0, span.begins[0] - page * page_tokens) / panel_rows;
    const int in_page = smaller(page_tokens, positions - page * page_tokens);
    const std::byte* next = page + 1 < pages ? span.keys[page + 1] : span.values[0];
    multiply_floats(FloatProduct<Element>{
        .panels = reinterpret_cast<const Element*>(span.keys[page]) +
                  first_panel * span.key_size * panel_rows,
        .panel_stride = span.key_size * panel_rows,
        .panel_count = (in_page + panel_rows - 1) / panel_rows - first_panel,
        .columns = span.key_size,
        .rows = span.queries,
        .row_stride = span.key_size,
        .row_count = span.row_count,
        .sums = span.scores + page * page_tokens + first_panel * panel_rows,
        .sum_panel_stride = panel_rows,
        .sum_row_stride = score_stride,
        .earlier = Earlier::replaced,
        .prefetch_ahead = distance(span.keys[page], next),
    });
  }
}

// Turns `count` scores into exp(score - highest), of which the first `hidden` do not count.
void exponentiate(float* scores, int hidden, int count, float& highest, float& total) {
  // The lanes outside then hold about 1e-38, which no sum of at least 1 can feel.
  for (int index = 0; index < hidden; ++index) {
    scores[index] = -__builtin_inff();
  }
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

// Adds the values at positions [begin, end) to the outputs of the rows [first_row, end_row).
template <class Element>
void weigh_values(const AttentionSpan& span, int first_row, int end_row, int begin, int end) {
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
        .row_count = end_row - first_row,
        .sums = span.outputs + first_row * output_stride,
        .sum_panel_stride = panel_rows,
        .sum_row_stride = output_stride,
        .earlier = begin > 0 ? Earlier::continued : Earlier::replaced,
        .prefetch_ahead = distance(span.values[page], next),
    });
    begin += count;
  }
}

// Multiplies the scores [first, end) by the scales behind each page's `size` bytes a position.
void apply_scales(float* scores, int first, int end, const std::byte* const* pages, int64_t size) {
  for (int index = first; index < end; index += lanes) {
    const auto* scales =
        reinterpret_cast<const float*>(pages[index / page_tokens] + size * page_tokens);
    store(scores + index, load_floats(scores + index) * load_floats(scales + index % page_tokens));
  }
}

// From one row's products to the weights of its values.
void weigh_scores(const AttentionSpan& span, int row, bool has_scales) {
  float* scores = span.scores + row * score_stride;
  const int first = span.begins[row] / lanes * lanes;
  const int end = span.ends[row];
  if (has_scales) {
    apply_scales(scores, first, end, span.keys, span.key_size);
  }
  if (span.cap != 0) {
    soft_cap(span.cap, scores + first, end - first, scores + first);
  }
  for (int index = first; span.biases != nullptr && index < end; index += lanes) {
    const Floats biases = load_floats(span.biases + row * score_stride + index);
    store(scores + index, load_floats(scores + index) + biases);
  }
  exponentiate(scores + first, span.begins[row] - first, end - first, span.maxima[row],
               span.totals[row]);
  if (has_scales) {
    apply_scales(scores, first, end, span.values, span.value_panels * panel_rows);
  }
}

template <class Element>
void attend(const AttentionSpan& span) {
  const int64_t output_size = span.value_panels * panel_rows;
  score<Element>(span);
  for (int row = 0; row < span.row_count; ++row) {
    weigh_scores(span, row, sizeof(Element) == 1);
    if (span.begins[row] > 0) {
      __builtin_memset(span.outputs + row * output_size, 0, output_size * sizeof(float));
    }
  }
  // A staircase: each position goes only to the rows that see it, so a masked slot is never read.
  int first_row = 0;
  int end_row = 0;
  for (int position = span.begins[0]; first_row < span.row_count;) {
    while (end_row < span.row_count && span.begins[end_row] <= position) {
      ++end_row;
    }
    const int next_begin = end_row < span.row_count ? span.begins[end_row] : span_positions;
    const int end = smaller(span.ends[first_row], next_begin);
    weigh_values<Element>(span, first_row, end_row, position, end);
    position = end;
    while (first_row < span.row_count && span.ends[first_row] <= position) {
      ++first_row;
    }
  }
}

// Returns the end of what it has written. The levels lie in the middle of their steps.
std::byte* widen(const std::byte* __restrict nibbles, int64_t size, const std::byte* next,
                 std::byte* __restrict bytes) {
  constexpr int high = 0xF0;
  constexpr int middle = 0x08;
  constexpr int scale_bytes = page_tokens * sizeof(float);
  const int64_t half = size * page_tokens / 2;
  for (int64_t offset = 0; offset < half + scale_bytes; offset += line_bytes) {
    prefetch(next, offset);
  }
  for (int64_t index = 0; index < half; ++index) {
    const auto pair = static_cast<uint8_t>(nibbles[index]);
    bytes[index] = static_cast<std::byte>(pair << 4 | middle);
    bytes[half + index] = static_cast<std::byte>((pair & high) | middle);
  }
  __builtin_memcpy(bytes + 2 * half, nibbles + half, scale_bytes);
  return bytes + 2 * half + scale_bytes;
}

void attend_nibbles(const AttentionSpan& narrow) {
  AttentionSpan span = narrow;
  std::byte* free = narrow.widened;
  const int pages = pages_for(span.ends[span.row_count - 1]);
  for (int page = span.begins[0] / page_tokens; page < pages; ++page) {
    span.keys[page] = free;
    free = widen(narrow.keys[page], span.key_size, narrow.values[page], free);
    span.values[page] = free;
    free = widen(narrow.values[page], span.value_panels * panel_rows, narrow.keys[page + 1], free);
  }
  attend<int8_t>(span);
}

}  // namespace

AttentionKernel attention(CacheType type) {
  constexpr AttentionKernel by_type[] = {attend<float>, attend<Half>, attend<int8_t>,
                                         attend_nibbles};
  return by_type[static_cast<int>(type)];
}

}  // namespace burro::cpu::BURRO_ISA
