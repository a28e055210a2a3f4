// Makes a kernel of gpu/kernels a compute shader. It needs no feature or extension of a device.

#extension GL_EXT_control_flow_attributes : require

#define CONSTANT const
#define FUNCTION
#define UNROLLED [[unroll]]
#define PARAMETERS(Type) layout(push_constant) uniform Pushed { Type p; };
#define READ(slot, Type, name) \
  layout(binding = slot) readonly buffer Buffer##slot { Type name[]; };
#define WRITE(slot, Type, name) layout(binding = slot) buffer Buffer##slot { Type name[]; };

#include "parameters.inc"

layout(local_size_x = group_threads) in;
layout(constant_id = 0) const uint variant = 0u;

shared float scratch[SCRATCH_FLOATS];

#define thread gl_LocalInvocationID.x
#define group_x gl_WorkGroupID.x
#define group_y gl_WorkGroupID.y
#define group_z gl_WorkGroupID.z

#define float_of_bits uintBitsToFloat
#define low_half(word) unpackHalf2x16(word).x
#define high_half(word) unpackHalf2x16(word).y
#define pack_halves(low, high) packHalf2x16(vec2(low, high))
