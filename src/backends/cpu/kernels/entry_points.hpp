#pragma once

#include "backends/cpu/kernels.hpp"

// The members of Kernels, for the instruction set that is being compiled.
namespace burro::cpu::BURRO_ISA {

// The tiles are slow to compile, so each family of weight types has a unit of its own in matrices/.
enum class MatrixFamily { floats, short_blocks, long_blocks, grids };

constexpr MatrixFamily family_of(ElementType type) {
  if (!has_codes(type)) {
    return MatrixFamily::floats;
  }
  if (has_grid(type)) {
    return MatrixFamily::grids;
  }
  return panel_layout(type).groups > 1 ? MatrixFamily::long_blocks : MatrixFamily::short_blocks;
}

// Nothing for a type of another family.
template <MatrixFamily Family>
MatrixKernels matrix_in(ElementType type);

ColumnKernels columns(ElementType type);
void finish(const Epilogue& epilogue);
AttentionKernel attention(CacheType type);
CacheEncoder cache_encoder(CacheType type);
void normalize(const NormSettings& norm, const float* input, float* output);
void rotate(Pairing pairing, const float* table, int64_t pairs, const float* input, float* output);
ScanKernel scan(ScanRule rule);
void activate(Activation activation, const float* input, int64_t count, float* output);
void soft_cap(float cap, const float* input, int64_t count, float* output);
void convolve(const ConvolutionSettings& settings, const float* const* inputs, float* output);
void read_streams(const std::byte* memory, int64_t stream_bytes, int64_t prefetch_bytes);
int64_t repeat_float_products(int64_t rounds);
int64_t repeat_integer_products(int64_t rounds);
extern const TensorKernels tensor_kernels;

}  // namespace burro::cpu::BURRO_ISA
