#pragma once

#include <memory>

#include "api/networks/text_ports.hpp"
#include "graph/backend.hpp"

// Plans that run a network for one sequence after another.
namespace burro {

// The network's latest output, which the head reads as a table.
struct NetworkStates final : RowSource {
  static constexpr int64_t most_rows = 1 << 15;

  explicit NetworkStates(int64_t row_width) : width(row_width), values(row_width) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override;
  void release(int64_t /*first_row*/, int64_t /*row_count*/) const override {}

  int64_t width;
  std::vector<float> values;
};

StateSizes state_sizes_of(const TextPorts& ports);
int64_t step_tokens(const TextPorts& ports, const PlanOptions& options);

std::unique_ptr<Plan> make_decoder_plan(generic::Network network, const TextPorts& ports,
                                        const PlanOptions& options);
std::unique_ptr<Plan> make_encoder_plan(generic::Network network, const TextPorts& ports,
                                        std::unique_ptr<Plan> head,
                                        std::shared_ptr<NetworkStates> states);

}  // namespace burro
