#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "platform/sensors/energy_meter.hpp"
#include "platform/sensors/load_meter.hpp"
#include "platform/sensors/power_supply.hpp"
#include "platform/sensors/temperatures.hpp"

namespace burro {

// All of it is measured. What is missing, unreadable or garbled is left out.
struct Readings {
  PowerSupply supply;
  std::vector<Temperature> temperatures;
  std::optional<double> processor_watts;
  std::optional<double> megahertz;  // of the fastest core
  Load load;

  // The processor's, or else the whole machine's.
  std::optional<double> watts() const { return processor_watts ? processor_watts : supply.watts; }
};

// Looks for the sensors anew at each reading, since they come and go.
class Sensors {
 public:
  // `root` is the folder that holds proc/ and sys/. `cpus` are those that this process may use.
  Sensors(const std::filesystem::path& root, std::vector<int> cpus);

  // The last call was `seconds` ago. With 0, means over time are left out.
  Readings read(double seconds);

 private:
  std::filesystem::path root_;
  EnergyMeter energy_;
  LoadMeter load_;
};

}  // namespace burro
