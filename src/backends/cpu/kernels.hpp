#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/column_layout.hpp"
#include "backends/cpu/tuning.hpp"
#include "graph/ops.hpp"
#include "graph/plan.hpp"
#include "tensor/element_type.hpp"

// What an instruction set provides. Kernels own no memory and no threads, and a token's result
// never depends on how many tokens come with it.
namespace burro::cpu {

constexpr int64_t product_scratch_bytes = int64_t{20} << 10;

// One bundle of panels times some tokens.
struct Product {
  const std::byte* panels;
  int64_t panel_stride;  // bytes
  int64_t columns;
  const std::byte* inputs;  // from `prepare`, one for each token
  int64_t input_stride;     // bytes
  int token_count;
  float* sums;         // the result: [bundle_panels][token_count][panel_rows]
  std::byte* scratch;  // product_scratch_bytes, aligned to a line
  Tuning tuning;
};

struct ProductKernel {
  // `prepare` turns a row of floats into the form that `multiply` reads, of `input_bytes`.
  int64_t (*input_bytes)(int64_t columns);
  void (*prepare)(const float* row, int64_t columns, std::byte* input);
  void (*multiply)(const Product& product);
};

// The kernels for one weight type.
struct MatrixKernels {
  ProductKernel fast;     // 8-bit inputs if the type is quantized
  ProductKernel precise;  // float inputs

  // Writes whole blocks of a panel, from the start of a strip, as a float panel. It is exact.
  void (*expand)(const std::byte* panel, int64_t first_column, int64_t columns, float* floats);
};

// What follows a product, for one panel: see ops::Projection. Absent parts are null.
struct Epilogue {
  const float* sums;  // [token_count][panel_rows]
  const float* bias;
  Activation activation;
  const float* up_sums;
  const float* up_bias;
  Activation up_activation;
  const float* residual;
  float* output;
  int64_t stride;  // floats between tokens, in `residual` and in `output`
  int token_count;
};

struct NormSettings {
  NormKind kind;
  float epsilon;
  int64_t size;
  const float* weight;  // may be null
  const float* bias;    // may be null
};

struct ConvolutionSettings {
  const float* weights;  // [taps][width]
  const float* bias;     // may be null
  int taps;
  int64_t width;
  Activation activation;
};

struct FloatRows {
  const float* first;
  int64_t stride;  // floats
};

constexpr int scan_columns = 32;

// ops::GatedScan without and with its correction, ops::SelectiveScan and ops::WkvScan.
enum class ScanRule { gated, delta, selective, wkv };

// Some columns of one head's state, and the tokens that pass through them. The operands start at
// the tile's own elements.
struct ScanTile {
  float* state;  // [key_size][scan_columns]
  int64_t key_size;
  int columns;  // those in use
  int token_count;
  FloatRows queries;
  FloatRows keys;
  FloatRows values;
  FloatRows decays;     // for the selective scan its rates, by key element and scan_columns wide
  FloatRows strengths;  // for the selective scan its steps
  FloatRows erased;
  float* outputs;
  int64_t output_stride;
};

using ScanKernel = void (*)(const ScanTile& tile);

// Attention cuts positions into spans of this fixed length, in prefill and decode alike.
constexpr int span_pages = 4;
constexpr int span_positions = span_pages * page_tokens;

// Floats between two rows of scores; the padding keeps rows in different cache sets.
constexpr int score_stride = span_positions + panel_rows;

// Some query rows against one span of one KV head. In a page, keys are float panels of 16
// positions by `key_size` columns, and values are panels of 16 elements by 64 positions. In an
// 8-bit cache, each is followed by a float scale for every position. A 4-bit cache keeps only the
// high nibbles of such bytes: the first half's in the low nibbles, and the second's in the high.
struct AttentionSpan {
  const float* queries;  // [row_count][key_size], scaled
  // Each row sees the span's positions from its begin up to its end: at least one. Neither ever
  // decreases, and no position between the first begin and the last end is seen by no row.
  const int* begins;
  const int* ends;
  int row_count;
  int64_t key_size;
  int64_t value_panels;
  const std::byte* keys[span_pages + 1];  // the extra entry is what will be read after this span
  const std::byte* values[span_pages];
  float cap;            // 0 for none
  const float* biases;  // null, or [row_count][score_stride]
  float* scores;        // scratch: [row_count][score_stride]
  std::byte* widened;   // scratch for a 4-bit cache: the span's pages in 8 bits

  // The results, for each row.
  float* maxima;   // the highest score
  float* totals;   // the sum of exp(score - highest)
  float* outputs;  // values weighted by the same: [value_panels * panel_rows]
};

using AttentionKernel = void (*)(const AttentionSpan& span);

// Writes one key or value in a cache's type, or for 4 bits as bytes, and returns its scale. It
// works in whole vectors, so both sides need room up to a multiple of panel_rows.
using CacheEncoder = float (*)(const float* input, int64_t count, std::byte* output);

struct TensorKernels;

struct Kernels {
  MatrixKernels (*matrix)(ElementType weight_type);
  ColumnKernels (*columns)(ElementType weight_type);
  void (*finish)(const Epilogue& epilogue);

  AttentionKernel (*attention)(CacheType cache_type);
  CacheEncoder (*cache_encoder)(CacheType cache_type);

  void (*normalize)(const NormSettings& norm, const float* input, float* output);
  void (*rotate)(Pairing pairing, const float* table, int64_t pairs, const float* input,
                 float* output);

  ScanKernel (*scan)(ScanRule rule);

  // These work in whole vectors too.
  void (*activate)(Activation activation, const float* input, int64_t count, float* output);
  void (*soft_cap)(float cap, const float* input, int64_t count, float* output);
  void (*convolve)(const ConvolutionSettings& settings, const float* const* inputs, float* output);

  // For finding the machine's limits. The first reads bundle_panels streams that lie end to end;
  // the others return how many products they made.
  void (*read_streams)(const std::byte* memory, int64_t stream_bytes, int64_t prefetch_bytes);
  int64_t (*repeat_float_products)(int64_t rounds);
  int64_t (*repeat_integer_products)(int64_t rounds);

  const TensorKernels* tensors;
};

}  // namespace burro::cpu
