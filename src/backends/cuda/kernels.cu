// Makes the kernels of gpu/kernels CUDA's: each is the body of a struct whose members are its
// buffers. The tests compile this file for the host too, with stand-ins for CUDA's own names.

#if defined(__CUDACC__)
#include <cuda_fp16.h>
#define UNROLLED _Pragma("unroll")
#endif

#include <cstring>

#include "backends/gpu/kernel_list.hpp"

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): GLSL sets these forms.
#define CONSTANT static constexpr
#define FUNCTION __device__ __forceinline__
#define PARAMETERS(Type) const Type p = parameters<Type>();
#define READ(slot, Type, name) \
  const Type* __restrict__ name = static_cast<const Type*>(arguments.buffers[slot]);
#define WRITE(slot, Type, name) \
  Type* __restrict__ name = static_cast<Type*>(arguments.buffers[slot]);

namespace burro::gpu {

struct alignas(16) vec4 {
  FUNCTION vec4(float first, float second, float third, float fourth)
      : x(first), y(second), z(third), w(fourth) {}

  float x;
  float y;
  float z;
  float w;
};

// What GLSL has built in.
struct Thread {
  const Arguments& arguments;
  float* scratch;
  const uint thread = threadIdx.x;
  const uint group_x = blockIdx.x;
  const uint group_y = blockIdx.y;
  const uint group_z = blockIdx.z;

  template <class Type>
  FUNCTION Type parameters() const {
    Type own;
    memcpy(&own, arguments.parameters, sizeof own);
    return own;
  }

  static FUNCTION void barrier() { __syncthreads(); }
  static FUNCTION float abs(float x) { return fabsf(x); }
  static FUNCTION float exp(float x) { return expf(x); }
  static FUNCTION float log(float x) { return logf(x); }
  static FUNCTION float sqrt(float x) { return sqrtf(x); }
  static FUNCTION float max(float left, float right) { return fmaxf(left, right); }
  static FUNCTION float min(float left, float right) { return fminf(left, right); }
  static FUNCTION uint min(uint left, uint right) { return left < right ? left : right; }
  static FUNCTION float float_of_bits(uint bits) { return __uint_as_float(bits); }
  static FUNCTION float low_half(uint word) {
    return __half2float(__ushort_as_half(word & 0xFFFF));
  }
  static FUNCTION float high_half(uint word) { return low_half(word >> 16); }
  static FUNCTION uint pack_halves(float low, float high) {
    return __half_as_ushort(__float2half(low)) | uint{__half_as_ushort(__float2half(high))} << 16;
  }
};

namespace bodies {

template <uint variant>
struct vector_product : Thread {
#include "backends/gpu/kernels/vector_product.kernel"
};

template <uint variant>
struct tile_product : Thread {
#include "backends/gpu/kernels/tile_product.kernel"
};

struct norm : Thread {
#include "backends/gpu/kernels/norm.kernel"
};

struct map : Thread {
#include "backends/gpu/kernels/map.kernel"
};

struct rope : Thread {
#include "backends/gpu/kernels/rope.kernel"
};

struct store_key_value : Thread {
#include "backends/gpu/kernels/store_key_value.kernel"
};

struct attention : Thread {
#include "backends/gpu/kernels/attention.kernel"
};

struct route : Thread {
#include "backends/gpu/kernels/route.kernel"
};

struct sort_choices : Thread {
#include "backends/gpu/kernels/sort_choices.kernel"
};

struct mix_experts : Thread {
#include "backends/gpu/kernels/mix_experts.kernel"
};

}  // namespace bodies
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

template <class Body>
FUNCTION void run(const Arguments& arguments, float* scratch) {
  Body{{arguments, scratch}}.main();
}

template <template <uint> class Body, uint... Variants>
FUNCTION void run_one_of(const Arguments& arguments, float* scratch) {
  ((arguments.variant == Variants ? run<Body<Variants>>(arguments, scratch) : void()), ...);
}

template <template <uint> class Body>
FUNCTION void run(const Arguments& arguments, float* scratch) {
  run_one_of<Body, 2, 3, 4, 5, 6, 8, level_codes, half_floats, brain_floats, full_floats>(arguments,
                                                                                          scratch);
}

#define BURRO_DEFINE(name, scratch_floats)                                                        \
  extern "C" __global__ void __launch_bounds__(group_threads) burro_##name(Arguments arguments) { \
    alignas(16) __shared__ float scratch[scratch_floats];                                         \
    run<bodies::name>(arguments, scratch);                                                        \
  }
BURRO_GPU_KERNELS(BURRO_DEFINE)

}  // namespace burro::gpu
