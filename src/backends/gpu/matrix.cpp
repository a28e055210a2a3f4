#include "backends/gpu/matrix.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/arithmetic.hpp"
#include "tensor/codec.hpp"

namespace burro::gpu {
namespace {

constexpr int word_bytes = sizeof(uint);
constexpr int chunk_quads = chunk_columns / 4;

// How much of a weight is on its way at a time.
constexpr int64_t stretch_bytes = int64_t{16} << 20;

int chunk_words(ElementType type) {
  return is_float(type) ? byte_size(type, chunk_columns) / word_bytes : code_format(type).code_bits;
}

uint variant_of(ElementType type) {
  if (type == ElementType::bf16) {
    return brain_floats;
  }
  return !is_float(type) && code_format(type).has_levels ? level_codes : chunk_words(type);
}

void describe_codes(ElementType type, ProductParameters& parameters) {
  const CodeFormat format = code_format(type);
  const bool has_groups = format.group_elements < traits(type).block_elements;
  const bool has_two_groups = format.group_elements < chunk_columns;
  parameters.group_bytes = !has_groups ? 0 : has_two_groups && format.has_offsets ? 4 : 2;
  parameters.scale_halves = format.has_offsets ? 2 : 1;
  parameters.block_chunks = traits(type).block_elements / chunk_columns;
  parameters.scale_factor = format.scale_factor;
  parameters.zero_code = static_cast<float>(format.zero_code);
  parameters.flags = (format.scale_kind == ScaleKind::power_of_two ? has_brain_scales : 0) |
                     (format.has_offsets ? pairs_scale_with_offset : 0);
  std::memcpy(parameters.levels, format.levels.data(), sizeof parameters.levels);
}

// Writes one row into its lane of a panel.
class RowPacker {
 public:
  RowPacker(ElementType type, const ProductParameters& layout, uint* panel, int lane)
      : type_(type), layout_(layout), panel_(panel), lane_(lane) {}

  void pack(std::span<const std::byte> row) const {
    if (is_float(type_)) {
      for (size_t offset = 0; offset < row.size(); offset += word_bytes) {
        std::memcpy(&word(offset / word_bytes), &row[offset],
                    std::min<size_t>(word_bytes, row.size() - offset));
      }
      return;
    }
    const CodeFormat format = code_format(type_);
    BlockCodes codes{};
    for (int64_t block = 0; block < layout_.chunks / layout_.block_chunks; ++block) {
      unpack_block(type_, &row[block * traits(type_).block_bytes], codes);
      pack_scales(format, codes, block);
      for (uint chunk = 0; chunk < layout_.block_chunks; ++chunk) {
        pack_codes(format, &codes.codes[chunk * chunk_columns],
                   block * layout_.block_chunks + chunk);
        pack_groups(format, codes, chunk, block * layout_.block_chunks + chunk);
      }
    }
  }

 private:
  uint& word(int64_t index) const { return panel_[index * panel_rows + lane_]; }

  void put(uint section, int64_t index, const void* bytes, size_t count) const {
    auto* first = reinterpret_cast<std::byte*>(panel_ + section);
    std::memcpy(first + (index * panel_rows + lane_) * count, bytes, count);
  }

  void pack_scales(const CodeFormat& format, const BlockCodes& codes, int64_t block) const {
    std::array halves{codes.scale, codes.offset};
    if (format.scale_kind == ScaleKind::power_of_two) {
      halves[0] = std::bit_cast<uint32_t>(format.scale_of(codes.scale)) >> 16;
    }
    put(layout_.scales_at, block, halves.data(), layout_.scale_halves * sizeof(uint16_t));
  }

  void pack_groups(const CodeFormat& format, const BlockCodes& codes, int in_block,
                   int64_t chunk) const {
    const int first = in_block * chunk_columns / format.group_elements;
    const int second = format.group_elements < chunk_columns ? first + 1 : first;
    std::array<int8_t, 4> bytes{
        static_cast<int8_t>(format.multiplier_of(codes.group_scales[first])),
        static_cast<int8_t>(format.multiplier_of(codes.group_scales[second])),
        codes.group_offsets[first], codes.group_offsets[second]};
    bytes[1] = format.has_offsets && layout_.group_bytes == 2 ? bytes[2] : bytes[1];
    put(layout_.groups_at, chunk, bytes.data(), layout_.group_bytes);
  }

  void pack_codes(const CodeFormat& format, const uint8_t* codes, int64_t chunk) const {
    const int low_bits = static_cast<int>(std::bit_floor<unsigned>(format.code_bits));
    const int high_bits = format.code_bits - low_bits;
    std::array<uint, chunk_quads> quads{};
    std::memcpy(quads.data(), codes, chunk_columns);
    const auto pack_plane = [&](int first_word, int bits) {
      for (int quad = 0; bits > 0 && quad < chunk_quads; ++quad) {
        const uint plane = quads[quad] >> first_word & 0x01010101U * ((1U << bits) - 1);
        word(chunk * format.code_bits + first_word + quad * bits / 8) |= plane << (quad * bits % 8);
      }
    };
    pack_plane(0, low_bits);
    pack_plane(low_bits, high_bits);
  }

  ElementType type_;
  const ProductParameters& layout_;
  uint* panel_;
  int lane_;
};

struct PanelScratch {
  std::vector<std::byte> rows;
  std::vector<uint> panel;  // since reading a device's memory back may be very slow
};

// Panels and rows are both counted through the whole stack.
int64_t first_row_of(const MatrixLayout& layout, int64_t panel) {
  return panel / layout.matrix_panels * layout.parameters.rows +
         panel % layout.matrix_panels * panel_rows;
}

void pack_panel(const Weight& weight, const MatrixLayout& layout, int64_t panel,
                PanelScratch& scratch) {
  const int64_t first = first_row_of(layout, panel);
  const int64_t count = first_row_of(layout, panel + 1) - first;
  const std::span<const std::byte> rows = weight.read_rows(first, count, scratch.rows);
  scratch.panel.assign(layout.parameters.panel_words, 0);
  for (int lane = 0; lane < count; ++lane) {
    RowPacker(weight.type(), layout.parameters, scratch.panel.data(), lane)
        .pack(rows.subspan(lane * weight.row_bytes(), weight.row_bytes()));
  }
}

}  // namespace

bool has_kernels(ElementType type) {
  return is_float(type) || has_codes(type);
}

MatrixLayout::MatrixLayout(const Weight& weight)
    : variant(variant_of(weight.type())),
      matrices(weight.shape().size() == 3 ? weight.shape().front() : 1),
      matrix_panels(divide_rounding_up(weight.rows() / matrices, panel_rows)) {
  parameters.rows = weight.rows() / matrices;
  parameters.columns = weight.columns();
  parameters.chunks = divide_rounding_up(weight.columns(), chunk_columns);
  parameters.block_chunks = 1;
  if (!is_float(weight.type())) {
    describe_codes(weight.type(), parameters);
  }
  const uint pieces = parameters.chunks * panel_rows;
  parameters.groups_at = pieces * chunk_words(weight.type());
  parameters.scales_at = parameters.groups_at + pieces * parameters.group_bytes / word_bytes;
  parameters.panel_words =
      parameters.scales_at + pieces / parameters.block_chunks * parameters.scale_halves / 2;
}

int64_t MatrixLayout::bytes() const {
  return matrices * matrix_panels * parameters.panel_words * word_bytes;
}

Matrix::Matrix(Device& device, ThreadTeam& team, const Weight& weight)
    : layout(weight), buffer(device, layout.bytes()) {
  const int64_t panel_bytes = layout.parameters.panel_words * word_bytes;
  const int64_t panels = layout.matrices * layout.matrix_panels;
  const int64_t stretch_panels = divide_rounding_up(stretch_bytes, panel_bytes);
  std::vector<PanelScratch> scratch(team.size());
  for (int64_t first = 0; first < panels; first += stretch_panels) {
    const int64_t count = std::min(stretch_panels, panels - first);
    device.write(
        buffer.whole().part(first * panel_bytes, count * panel_bytes), [&](std::byte* out) {
          team.for_each(count, [&](int64_t index, int thread) {
            pack_panel(weight, layout, first + index, scratch[thread]);
            std::memcpy(out + index * panel_bytes, scratch[thread].panel.data(), panel_bytes);
          });
        });
    weight.release_rows(0, first_row_of(layout, first + count));
  }
}

}  // namespace burro::gpu
