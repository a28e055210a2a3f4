#pragma once

// What Arm's dots share: both sides of a product have a sign, so codes are centred as they unpack.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
struct SignedCodesDot : DotDefaults<Layout> {
  static constexpr bool has_start = false;

  static Ints step_codes(Ints quad, int /*part*/) {
    using Bytes [[gnu::vector_size(sizeof(Ints))]] = uint8_t;
    return Ints(Bytes(quad) - uint8_t{Layout.zero_code});
  }

  // Multiplies each lane's two 16-bit offsets by one pair of sums.
  static Ints offset_operand(Ints offsets) {
    const auto shorts = int16x8_t(offsets);
    return Ints(vcombine_s16(vget_low_s16(vuzp1q_s16(shorts, shorts)),
                             vget_low_s16(vuzp2q_s16(shorts, shorts))));
  }
  static Ints add_offsets(Ints total, Ints operand, const int16_t* sums) {
    const auto factors = vreinterpret_s16_s32(vdup_n_s32(load<int32_t>(sums)));
    total = vmlal_lane_s16(total, vget_low_s16(int16x8_t(operand)), factors, 0);
    return vmlal_high_lane_s16(total, int16x8_t(operand), factors, 1);
  }
};

}  // namespace burro::cpu::BURRO_ISA
