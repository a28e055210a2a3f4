#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "api/machine/devices.hpp"
#include "api/machine/machine.hpp"
#include "engine/governor/governed_backend.hpp"
#include "engine/state/memory_ledger.hpp"
#include "graph/backend.hpp"
#include "platform/memory.hpp"
#include "platform/thread_team.hpp"

namespace burro {

// What the user allows of the machine.
struct Resources {
  std::optional<int> threads;
  std::optional<int64_t> memory_bytes;
  GovernorOptions power;
  DeviceOptions device;
};

// What loaded models share: the threads, their governor and the memory budget. One thread drives
// them all.
struct Host {
  explicit Host(const Resources& resources);

  Cores cores;
  MachineSettings settings;
  cpu::Tuning tuning;  // the settings', with the governor's threads
  Governor governor;
  ThreadTeam team;
  Controls controls;
  std::unique_ptr<gpu::Device> device;  // null for the CPU alone
  std::unique_ptr<Backend> backend;
  MemoryBudget budget;
  MemoryLedger ledger;  // of the budget, less a reserve for the rest of the program
};

}  // namespace burro
