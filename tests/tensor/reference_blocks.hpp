#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tensor/element_type.hpp"

namespace burro::testing {

// A random block, and what the gguf Python package's `dequantize` makes of it.
struct ReferenceBlock {
  ElementType type;
  std::string_view hex;
  std::array<float, 4> samples;  // the first two values, the middle one and the last
  uint64_t digest;  // over the bits of all values: digest = (digest * 31 + bits) % 4294967291
};

inline constexpr auto reference_blocks = std::to_array<ReferenceBlock>({
    {ElementType::q4_0,
     "00b4e5f1a94106a0956a26afbccdafe562f9",
     {0.75F, 1.75F, -1.5F, -1.75F},
     904963574},
    {ElementType::q4_1,
     "0034003e42276ad5ab2da7394551370e99b2d74c",
     {2.0F, 3.25F, 2.5F, 2.5F},
     790933582},
    {ElementType::q5_0,
     "00b4fa48d732a1df70aca1e926115901dd06f27f8f06",
     {3.75F, -3.75F, -2.5F, 4.0F},
     1008057523},
    {ElementType::q5_1,
     "0034003ef9bd0ccc21397c1ec795ca7748dc03d17a88934d",
     {5.75F, 3.75F, 2.0F, 6.5F},
     1083096260},
    {ElementType::q8_0,
     "00b47357a2e64647f03e2fb81f223f4192c58efd5185f0711ef7677a1f132a818d88",
     {-28.75F, -21.75F, 28.5F, 30.0F},
     2447967459},
    {ElementType::q4_k,
     "0034003e6b236b82481bd9fe630dc3ce3be4ebcab72f45b35223479f6e794d57037e2cfde9e15a7789781e37"
     "21a557d8e5a703296dcb81db3f65cf9c1bdc5d1d8fc83f0b0bb4db71be572209851d3d24f4c0cf83fe4363f8"
     "2f4759778955f6ced681cbea7179ced2c8f814a13472ff70ce369d8385452a44f318337f08cd1e614f235d3f"
     "83bc45fee9ee0403a79be118",
     {106.25F, 31.0F, -14.0F, -78.5F},
     934846860},
    {ElementType::q5_k,
     "0034003e7c9311f85e0429b19f7ec0e156f65a3322e791b880ee995e3f0d307d2fbaf400693a179e0d027ed4"
     "e58be7a9ebc28a271d43a78855638144eb6603f7b2725de11fe6ac2f88a68182869793f0aad6ded8116e3ab5"
     "1681c4a374fec70a68b3e4bdc92b387987416c17ec90963ec766888ab4b80eba7c5cfd81121bea9cee1810df"
     "d5169faf26cd7b5c30c8aba44d972299e8c7b41b9a1d2b0f180600a974d63b6332202c998e82b2522c49c439",
     {120.0F, -15.0F, 140.75F, 163.75F},
     2704621869},
    {ElementType::q6_k,
     "4c7d73265b6aaf61b288fbd0aecfa766616223611e764c93aa388ffabd0a6a6412b209971e2d827076f7e49a"
     "b8fa197271be53a3442b128cdad72bad0f8aeef42a0b9a26d74fc78f2562b8701097a55b5510543d27ed600d"
     "e3200a6749307fd37899c118819af6674394c3f7aa5f93f32c810a37ca7bf1013ccdf8ab8ab4a6039954e84c"
     "be3b3f7f1183c3df8375c517b4e786a9aadf7488f892b12191387ad86aca56d8531c927b931fe8f16e795b9b"
     "331767e712dbe8f5331dd9917f01e64710dd3c25f4d21690a049453135550ec000b4",
     {16.0F, 76.0F, 240.0F, -256.0F},
     3968417571},
});

}  // namespace burro::testing
