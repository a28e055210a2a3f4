#include "api/machine/host.hpp"

#include <algorithm>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/gpu/offload_backend.hpp"
#include "base/log.hpp"
#include "base/units.hpp"

namespace burro {
namespace {

// For vocabularies, prompts and all else that is not counted.
int64_t reserve_of(int64_t budget) {
  constexpr int64_t share = 16;
  constexpr int64_t most = int64_t{512} << 20;
  return std::min(budget / share, most);
}

Capacity capacity_of(const Cores& cores, const cpu::Tuning& tuning) {
  return {static_cast<int>(tuning.prefill_threads), static_cast<int>(tuning.decode_threads),
          cores.logical, cores.efficiency};
}

std::unique_ptr<Backend> make_backend(ThreadTeam& team, const cpu::Tuning& tuning,
                                      gpu::Device* device, const DeviceOptions& options) {
  std::unique_ptr<Backend> cpu = make_cpu_backend(team, cpu::chosen_instruction_set(), tuning);
  return device == nullptr
             ? std::move(cpu)
             : gpu::make_offload_backend(std::move(cpu), *device, team, options.offload);
}

}  // namespace

Host::Host(const Resources& resources)
    : cores(detect_cores()),
      settings(choose_machine_settings(cores, resources.threads)),
      tuning(settings.tuning),
      governor(resources.power, capacity_of(cores, tuning), cores.cpus),
      team(settings.team_size()),
      controls{governor, team, cores.efficiency_cpus,
               [this](int prefill, int decode) {
                 tuning.prefill_threads = prefill;
                 tuning.decode_threads = decode;
               }},
      device(open_device(resources.device)),
      backend(governed(make_backend(team, tuning, device.get(), resources.device), controls)),
      budget(memory_budget(resources.memory_bytes)),
      ledger(budget.bytes - reserve_of(budget.bytes)) {
  log::debug("threads: {}, using {}", settings.describe_threads(), cpu::chosen_instruction_set());
  log::debug("tuning: {}", settings.origin);
  log::debug("memory budget: {} ({})", format_bytes(budget.bytes), budget.reason);
}

}  // namespace burro
