#include <cstring>

#include "backends/cpu/unrounded_kernel.hpp"
#include "backends/cpu/weights/repack.hpp"
#include "kernel_test.hpp"

namespace burro::cpu {
namespace {

constexpr int64_t bands = 3;
constexpr int64_t row_count = bands * band_rows;
constexpr int64_t column_count = slice_columns;

// One slice of random weights, by column and as panels.
struct BothLayouts {
  explicit BothLayouts(ElementType type)
      : layout(column_layout(type, row_count, column_count)),
        panel_stride(panel_bytes(type, column_count)),
        by_column(layout.bytes()),
        panels(row_count / panel_rows * panel_stride) {
    std::vector<std::byte> file(byte_size(type, row_count * column_count));
    encode(type, random_floats("weights", row_count * column_count), file.data());
    const auto some_rows = [&](int64_t first, int64_t count) {
      return std::span(file).subspan(byte_size(type, first * column_count),
                                     byte_size(type, count * column_count));
    };
    for (int64_t band = 0; band < bands; ++band) {
      repack_band(type, column_count, some_rows(band * band_rows, band_rows),
                  {layout, band, by_column.data()});
    }
    for (int64_t panel = 0; panel < row_count / panel_rows; ++panel) {
      repack_panel(type, column_count, some_rows(panel * panel_rows, panel_rows),
                   &panels[panel * panel_stride]);
    }
  }

  ColumnSlice slice(int64_t first_band, int64_t count) const {
    return {by_column.data(), by_column.data() + layout.column_at(0),
            layout,           column_count,
            first_band,       count};
  }

  const std::byte* bundle(int64_t band) const {
    return &panels[band * bundle_panels * panel_stride];
  }

  ColumnLayout layout;
  int64_t panel_stride;
  std::vector<std::byte> by_column;
  std::vector<std::byte> panels;
};

class ColumnKernelsTest : public KernelTest {
 protected:
  void expect_the_panels_bits(ElementType type, const BothLayouts& weights, float cut) const {
    std::vector<float> row = random_floats("input", column_count);
    std::ranges::replace_if(
        row, [&](float x) { return x < cut; }, 0.0F);
    const ProductKernel dense = unrounded_kernel(kernels, type);
    const GuardedBytes input(dense.input_bytes(column_count));
    const GuardedBytes scratch(product_scratch_bytes);
    dense.prepare(row.data(), column_count, input.data());
    std::vector<float> sums(row_count);
    std::vector<float> expected(row_count);
    kernels.columns(type).multiply(weights.slice(0, bands), input.data(), sums.data(),
                                   scratch.data());
    for (int64_t band = 0; band < bands; ++band) {
      dense.multiply({weights.bundle(band), weights.panel_stride, column_count, input.data(), 0, 1,
                      &expected[band * band_rows], scratch.data()});
    }
    EXPECT_EQ(sums, expected) << "inputs from " << cut;
  }
};

TEST_P(ColumnKernelsTest, GiveThePanelsAndTheirBits) {
  for (const TypeTraits& type : all_element_types()) {
    if (!can_skip_columns(type.type)) {
      continue;
    }
    SCOPED_TRACE(type.name);
    const BothLayouts weights(type.type);
    for (const float cut : {-1.0F, 0.0F, 0.9F, 1.0F}) {
      expect_the_panels_bits(type.type, weights, cut);
    }
    std::vector<std::byte> bundle(bundle_panels * weights.panel_stride);
    kernels.columns(type.type).to_panels(weights.slice(bands - 1, 1), bundle.data(),
                                         weights.panel_stride);
    const int64_t header_bytes = panel_bytes(type.type, 0);
    for (int64_t at = header_bytes; at < std::ssize(bundle); at += weights.panel_stride) {
      const size_t size = weights.panel_stride - header_bytes;
      EXPECT_EQ(std::memcmp(&bundle[at], weights.bundle(bands - 1) + at, size), 0);
    }
  }
}

ON_EVERY_INSTRUCTION_SET(ColumnKernelsTest);

}  // namespace
}  // namespace burro::cpu
