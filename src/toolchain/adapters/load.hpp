#pragma once

#include <span>
#include <vector>

#include "toolchain/adapters/adapter.hpp"
#include "toolchain/adapters/adapter_choice.hpp"

namespace burro {

// Fails for one that was made for another model, or that uses more than plain LoRA.
std::vector<Adapter> load_adapters(const GgufModel& model, std::span<const AdapterChoice> choices);

}  // namespace burro
