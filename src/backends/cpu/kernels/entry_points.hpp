#pragma once

#include "backends/cpu/kernels.hpp"

// The members of Kernels, for the instruction set that is being compiled.
namespace burro::cpu::BURRO_ISA {

MatrixKernels matrix(ElementType type);
void finish(const Epilogue& epilogue);
AttentionKernel attention(ElementType type);
CacheEncoder cache_encoder(ElementType type);
void normalize(const NormSettings& norm, const float* input, float* output);
void rotate(Pairing pairing, const float* table, int64_t pairs, const float* input, float* output);
void activate(Activation activation, const float* input, int64_t count, float* output);

}  // namespace burro::cpu::BURRO_ISA
