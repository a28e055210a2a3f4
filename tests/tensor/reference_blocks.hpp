#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tensor/element_type.hpp"

namespace burro::testing {

// A random block (32 of F8_E4M3), and what the gguf Python package's `dequantize` makes of it.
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
    {ElementType::q2_k,
     "4e27f8b9fb1f6cf1b529a3e1cc5ce682c38ec0f0841bebf936ac64f86eabb114b3131a74fbab7b9b063d7b48"
     "bf6c61607b0981a0c26549cd0410b694dedaad2c91d90cad447d23df14463b385fbe3f8b00b4003e",
     {-16.5F, -13.0F, -20.25F, -13.0F},
     4042179968},
    {ElementType::q3_k,
     "4591f7e6b50c800fbcbb267a16a8c6e50901356e8fa4b2237e69f8c999a7e6f67473f1fbdd3e0bee7b59a65e"
     "e95190bb09fc0bf8e952d09260acd4ed1ce3e196e4427d2d3549cc7616b3dd9b3767ce4d160472b454278368"
     "f8945bf14ae22e35448668aa8fb119176739262200b4",
     {-0.0F, -15.0F, 4.0F, 0.0F},
     988908851},
    {ElementType::iq4_nl,
     "00b4747fb5579b7f93de5d7e987106dbd3d2",
     {12.25F, -28.25F, 2.5F, -17.25F},
     2935053776},
    {ElementType::iq4_xs,
     "00b4375d11a665f530b044e2577f9559ef216b33dd104939b771332a687ea7858d186e9315c723a4f6af27e6"
     "e15169f07b0cc988cdfcfe9456e84414a4ba9044d96a1bffe4b605ee3788e10650b5e17de1637d7f154901ad"
     "32d7851da0afdd790198205ec5008c37a0464ecf3e174bb15329022e120a48c56fc0c389f683d73056a054a9"
     "490ebd75",
     {539.75F, 539.75F, -27.5F, -2.5F},
     4034618802},
    {ElementType::mxfp4,
     "7e879e7a69e99f5c92bd46f90ef3b42b38",
     {3.0F, -2.0F, 0.0F, 0.75F},
     3427019899},
    {ElementType::tq2_0,
     "9b80aa38212beecdbde266f6fcd3b82021715ce2d6a3e1088be0dd61d5c23588531e4ebd7c11be2bd36abe0a"
     "289fbb4b513041ea81b03c54660784899731421200b4",
     {-0.5F, 0.25F, -0.5F, 0.25F},
     1344645199},
    {ElementType::q2_0,
     "00b428f5bfe3a346783cd5d974a64960329c",
     {0.25F, -0.25F, -0.0F, -0.25F},
     3080569443},
    {ElementType::iq2_xxs,
     "00b4195996d527275acef1f8fb8add183815f16d02a62fa20addeb7fa6d272180009bbf484439fdb79d337e7"
     "3bd0bf24a7681f65abfe1d673502af4e73de18018cb1",
     {6.25F, 6.25F, 36.28125F, -30.90625F},
     2250665470},
    {ElementType::iq2_xs,
     "00b4d9bc1342831b5798452e1e7e666499b71de975f75de02b32f320019deaea47533d4bca19c53bb5eabdfa"
     "f7002714ea99b2096482a8c95c83fe3ee8d82c9fd8343a56a01dcd3cf669",
     {-5.25F, 5.25F, 6.75F, 3.25F},
     3631517610},
    {ElementType::iq2_s,
     "00b48281c40fca26f0764812fa7a60fd31ec38b381614b58bf7ad78693da52f76ccd63b44b69c0959d449216"
     "8579610ced9812a59f415ca41a55ce5eb4e7218ea9afd27f700dd9d75c2ee2553d638f8b9d7e",
     {1.25F, 1.25F, -7.75F, 3.75F},
     3619278829},
    {ElementType::iq3_xxs,
     "00b488ba738c7991ebe4f595933bfb9dc131560b96a5391057caf44f45e1a2393af944f258566812d9bdcf93"
     "d1ce1f629ea361dd655f237b90615b220a71c21cd829d3c7461ee7aa61c563c39169c37c640b2289a69b1580"
     "288590957785f398ec82",
     {2.25F, 0.75F, -4.75F, -4.25F},
     283713381},
    {ElementType::iq3_s,
     "00b454ef01fcd58ebddabf9668794fc42879ee172fccfda0dc017f25c4c6e685dffaa2b127aaf430be0a9752"
     "2607f49dec805ac13cbf77048839b982fcc54fa3ce4433614bec8a0c6f824cbd96d80ac481d4d72e5f3a5ad6"
     "8c7ae948df90e9553ca2bc4a963b923c8448526abcce",
     {-16.25F, -3.75F, 18.75F, -43.75F},
     3327818159},
    {ElementType::iq1_s,
     "00b438e8f41fd175e19802d0ddbe376c7c9954d2a99adfb2940993a1f32262b8094d1a02c5744ab30c044049"
     "1353e7b3f7ec",
     {-0.28125F, 0.21875F, -0.28125F, -2.84375F},
     1624681563},
    {ElementType::iq1_m,
     "653fbb0b692101e65e3e77bf3695205d022c51640a77f18c493b06f3083c3ad90e7e500e766a66579c61052a"
     "1cd581bfcf0c2b01194453b8",
     {-3.28125F, -3.28125F, 0.09375F, 0.28125F},
     890545104},
    {ElementType::tq1_0,
     "22996ae0a2267c864e4abda439fa39a1eae631a786741f7cdfbc035df6c4eb1c1202519e079e9be520487857"
     "806740f88fa8279b00b4",
     {0.25F, -0.0F, -0.25F, -0.0F},
     2326924520},
    {ElementType::q1_0,
     "00b441d6831a925aaae95c0a513c48a21f18",
     {-0.25F, 0.25F, 0.25F, 0.25F},
     899947520},
    {ElementType::nvfp4,
     "30057f5be4feafadbc71ef0f234e2d2c191719ca42fa745da4a4bb154b2aedb0625198f0",
     {1.0F, -2.0F, 0.0F, -132.0F},
     565304039},
    {ElementType::f8_e4m3,
     "518d008001877eff51c703f16a7b90f6fa2938b7d83d693b2a19313f85fb0e89",
     {9.0F, -0.025390625F, -320.0F, -0.017578125F},
     202130151},
});

}  // namespace burro::testing
