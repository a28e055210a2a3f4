#pragma once

#include "backends/cpu/kernels.hpp"
#include "backends/cpu/kernels/column_codes.hpp"
#include "backends/cpu/kernels/integer_tile.hpp"
#include "backends/cpu/kernels/plane_codes.hpp"

// The kernels for quantized weights that lie column by column. A group's columns with an input are
// gathered into quads, and from there on it is the integer tile's arithmetic.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
class QuantizedColumns {
 public:
  static void multiply(const ColumnSlice& slice, const std::byte* input, float* sums,
                       std::byte* scratch) {
    Run runs[most_runs + 1];
    const int count = gather_runs(slice, reinterpret_cast<const Input*>(input), runs);
    runs[count] = runs[count - 1];
    for (int band = 0; band < smaller<int64_t>(bands_ahead, slice.band_count); ++band) {
      fetch_band(slice, runs[0], band);
    }
    __builtin_memset(sums, 0, slice.band_count * band_rows * sizeof(float));
    for (const Run* run = runs; run < runs + count; ++run) {
      add_run(slice, run, reinterpret_cast<Totals*>(scratch), sums);
    }
  }

  static void to_panels(const ColumnSlice& slice, std::byte* panels, int64_t panel_stride) {
    for (int block = 0; block < slice.columns / Layout.block_columns; ++block) {
      std::byte* target = panels + block * Layout.block_bytes;
      for (int panel = 0; panel < bundle_panels; ++panel) {
        const std::byte* scales = scales_at(slice, block) + panel * Layout.codes_at;
        prefetch(scales, slice_columns / Layout.block_columns * slice.layout.scale_bytes);
        __builtin_memcpy(target + panel * panel_stride, scales, Layout.codes_at);
      }
      for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
        std::byte* lines = target + Layout.codes_at + chunk * Layout.code_bits * line_bytes;
        copy_chunk(slice, block * Layout.block_columns + chunk * chunk_columns,
                   {lines, panel_stride});
      }
    }
  }

 private:
  using Product = Dot<Layout>;
  using Input = InputBlock<Layout>;
  using Packed = PackedBlock<Layout, PlaneCodes<Layout>>;
  using Totals = Ints[1][panel_vectors];
  using Sums = typename Product::Sum[bundle_panels];
  using Codes = BandCodes<Layout>;

  static constexpr int quad_steps = quad_columns / Product::step_columns;
  static constexpr int most_runs = slice_columns / Product::run_columns;
  static constexpr bool is_one_run = Product::run_columns == Layout.block_columns;
  static constexpr int bands_ahead = 3 * 8 / Layout.low_bits;
  static_assert(most_bands * bundle_panels * sizeof(Totals) <= product_scratch_bytes);

  // Columns of one group whose inputs are not zero. The last of them fills the other places. Every
  // block has a run, even if that is empty, since the scale of its inputs may be NaN.
  struct Run {
    const std::byte* columns[Product::run_columns];
    typename Product::Input values[chunk_columns + 16];  // a step may load a whole vector
    const Input* input;
    const std::byte* scales;  // of the first band
    int32_t start;
    int quads;
    int group;
    bool begins_block;
    bool ends_block;
  };

  static const std::byte* scales_at(const ColumnSlice& slice, int block) {
    return slice.scales + block * slice.layout.scale_bytes +
           slice.first_band * bundle_panels * Layout.codes_at;
  }

  static constexpr int position_of(int column) {
    return column / quad_columns * quad_columns + Product::input_position(column % quad_columns);
  }

  static int gather_runs(const ColumnSlice& slice, const Input* inputs, Run* runs) {
    Run* run = runs;
    for (int block = 0; block < slice.columns / Layout.block_columns; ++block) {
      Run* const first = run;
      for (int group = 0; group < Layout.groups; ++group) {
        uint8_t active[Layout.group_columns + 1];
        const int count = find_active(inputs[block], group, active);
        for (int done = 0; done < count || run == first; done += Product::run_columns, ++run) {
          *run = {.input = inputs + block, .scales = scales_at(slice, block), .group = group};
          fill_run(slice, block, active + done, smaller(count - done, Product::run_columns), *run);
        }
      }
      first->begins_block = true;
      run[-1].ends_block = true;
    }
    return run - runs;
  }

  ALWAYS_INLINE static int find_active(const Input& input, int group, uint8_t* active) {
    int count = 0;
    UNROLLED
    for (int index = 0; index < Layout.group_columns; ++index) {
      active[count] = group * Layout.group_columns + index;
      count += input.values[group * Layout.group_columns + position_of(index)] != 0;
    }
    return count;
  }

  static void fill_run(const ColumnSlice& slice, int block, const uint8_t* active, int count,
                       Run& run) {
    int32_t sums[quad_columns] = {};
    run.quads = (count + quad_columns - 1) / quad_columns;
    for (int quad = 0; quad < run.quads * quad_columns; quad += quad_columns) {
      UNROLLED
      for (int index = 0; index < quad_columns; ++index) {
        const int column = active[smaller(quad + index, count - 1)];
        const int value = run.input->values[position_of(column)] * (quad + index < count);
        run.columns[quad + index] = column_of(slice, block * Layout.block_columns + column);
        run.values[quad + Product::input_position(index)] = value;
        sums[index] -= value * Layout.zero_code;
      }
    }
    run.start = Product::start(sums);
  }

  ALWAYS_INLINE static void fetch_scales(const Run& run, int64_t band) {
    UNROLLED
    for (int offset = 0; offset < bundle_panels * Layout.codes_at; offset += line_bytes) {
      prefetch(run.scales, band * bundle_panels * Layout.codes_at + offset);
    }
  }

  static void fetch_band(const ColumnSlice& slice, const Run& run, int64_t band) {
    const Codes codes(slice.layout, slice.first_band + band);
    fetch_scales(run, band);
    for (int place = 0; place < run.quads * quad_columns; ++place) {
      codes.fetch(run.columns[place]);
    }
  }

  // Each band asks memory for a later one, which at the end is the next run's.
  [[gnu::noinline]] static void add_run(const ColumnSlice& slice, const Run* run, Totals* totals,
                                        float* sums) {
    const int64_t count = slice.band_count;
    const int64_t ahead = smaller<int64_t>(bands_ahead, count);
    for (int64_t band = 0; band < count; ++band) {
      const bool is_near_end = band + ahead >= count;
      if (is_near_end) {
        fetch_band(slice, run[1], band + ahead - count);
      } else if (run->begins_block) {
        fetch_scales(*run, band + ahead);
      }
      const Codes codes(slice.layout, slice.first_band + band);
      const Codes later(slice.layout, slice.first_band + (is_near_end ? band : band + ahead));
      Ints run_totals[bundle_panels][1][panel_vectors];
      UNROLLED
      for (int vector = 0; vector < panel_vectors; ++vector) {
        Sums run_sums;
        sum_run(*run, codes, later, vector, run_sums);
        UNROLLED
        for (int panel = 0; panel < bundle_panels; ++panel) {
          run_totals[panel][0][vector] = scaled(*run, run_sums[panel], band, panel, vector);
        }
      }
      UNROLLED
      for (int panel = 0; panel < bundle_panels; ++panel) {
        const int64_t index = band * bundle_panels + panel;
        keep_totals(*run, run_totals[panel], index, totals[index], sums + index * panel_rows);
      }
    }
  }

  // Only what comes before its codes is there.
  ALWAYS_INLINE static const Packed& block_of(const Run& run, int64_t panel) {
    return *reinterpret_cast<const Packed*>(run.scales + panel * Layout.codes_at);
  }

  ALWAYS_INLINE static Ints scaled(const Run& run, typename Product::Sum sum, int64_t band,
                                   int panel, int vector) {
    const Packed& block = block_of(run, band * bundle_panels + panel);
    return Layout.groups > 1 ? Product::scaled(sum, block.scale_operand(run.group, vector))
                             : Product::unscaled(sum);
  }

  // `earlier` are those of the block's runs so far.
  ALWAYS_INLINE static void keep_totals(const Run& run, Totals& totals, int64_t panel,
                                        Totals& earlier, float* sums) {
    UNROLLED
    for (int vector = 0; !is_one_run && vector < panel_vectors; ++vector) {
      totals[0][vector] += run.begins_block ? Ints{} : earlier[0][vector];
      earlier[0][vector] = totals[0][vector];
    }
    if (is_one_run || run.ends_block) {
      IntegerTile<Layout, 1>::add_block(block_of(run, panel), {run.input, 0}, totals, sums);
    }
  }

  ALWAYS_INLINE static void sum_run(const Run& run, const Codes& codes, const Codes& later,
                                    int vector, Sums& sums) {
    UNROLLED
    for (auto& sum : sums) {
      if constexpr (Product::has_start) {
        sum = broadcast(run.start);
      } else {
        sum = typename Product::Sum{};
      }
    }
    const std::byte* const* columns = run.columns;
    const auto* values = run.values;
    ROLLED
    for (int quad = run.quads; quad > 0; --quad, columns += quad_columns, values += quad_columns) {
      UNROLLED
      for (int column = vector; column < quad_columns; column += panel_vectors) {
        later.fetch(columns[column]);
      }
      Ints quads[bundle_panels];
      codes.read(columns, vector, quads);
      UNROLLED
      for (int turn = 0; turn < bundle_panels * quad_steps; ++turn) {
        const int panel = turn / quad_steps;
        const int step = turn % quad_steps;
        const Ints levels =
            Layout.has_levels ? look_up_bytes(Packed::layout.levels, quads[panel]) : quads[panel];
        sums[panel] = Product::accumulate(sums[panel], Product::step_codes(levels, step),
                                          Product::step_inputs(values, step));
      }
    }
  }

  static void copy_chunk(const ColumnSlice& slice, int first, Strided<std::byte> panels) {
    const BandCodes<Layout> codes(slice.layout, slice.first_band);
    const std::byte* columns[chunk_columns];
    for (int column = 0; column < chunk_columns; ++column) {
      columns[column] = column_of(slice, first + column);
      codes.fetch(columns[column], slice_bytes_of(slice));
    }
    for (int vector = 0; vector < panel_vectors; ++vector) {
      Ints quads[chunk_quads][bundle_panels];
      for (int quad = 0; quad < chunk_quads; ++quad) {
        codes.read(columns + quad * quad_columns, vector, quads[quad]);
      }
      for (int panel = 0; panel < bundle_panels; ++panel) {
        std::byte* lines = &panels[panel] + vector * sizeof(Ints);
        write_plane<Layout.low_bits>(quads, panel, 0, lines);
        write_plane<Layout.high_bits>(quads, panel, Layout.low_bits,
                                      lines + Layout.low_bits * line_bytes);
      }
    }
  }

  // `Bits` bits of each code of a chunk, from bit `shift` up.
  template <int Bits>
  ALWAYS_INLINE static void write_plane(const Ints (&quads)[chunk_quads][bundle_panels], int panel,
                                        int shift, std::byte* lines) {
    constexpr int quads_per_line = 8 / larger(Bits, 1);
    UNROLLED
    for (int line = 0; line < Bits; ++line) {
      Ints codes{};
      UNROLLED
      for (int quad = 0; quad < quads_per_line; ++quad) {
        const Ints bits = quads[line * quads_per_line + quad][panel] >> shift;
        codes |= (bits & each_byte((1 << Bits) - 1)) << (quad * Bits);
      }
      store(lines + line * line_bytes, codes);
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
