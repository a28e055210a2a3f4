#include "api/machine/catalogue_advice.hpp"

#include "api/machine/machine.hpp"
#include "hub/store.hpp"

namespace burro {
namespace {

// Of the memory's ceiling, in decode.
constexpr double share_reached = 0.8;

constexpr double reading_tokens_per_second = 8;
constexpr double roomy_share_of_memory = 0.7;

}  // namespace

Bandwidth find_bandwidth(std::optional<int> threads, std::optional<int64_t> memory_bytes) {
  const MachineSettings settings = choose_machine_settings(detect_cores(), threads);
  if (!threads && settings.bandwidth) {
    return {static_cast<double>(*settings.bandwidth), true};
  }
  return {measure_ceilings(settings.team_size(), memory_bytes).bytes, false};
}

std::vector<Prospect> assess_catalogue(int64_t memory_bytes, double bytes_per_second) {
  std::vector<Prospect> prospects;
  for (const hub::CatalogueEntry& entry : hub::catalogue()) {
    const int64_t needed = hub::memory_needed(entry.bytes());
    Prospect prospect{&entry, needed <= memory_bytes,
                      needed <= roomy_share_of_memory * memory_bytes};
    if (prospect.fits && entry.purpose != hub::Purpose::embedding &&
        entry.purpose != hub::Purpose::rerank) {
      prospect.tokens_per_second =
          share_reached * bytes_per_second / (entry.bytes() * entry.active_share);
    }
    prospects.push_back(prospect);
  }
  return prospects;
}

std::optional<Prospect> recommend(const std::vector<Prospect>& prospects) {
  std::optional<Prospect> chosen;
  for (const Prospect& prospect : prospects) {
    const bool is_easy =
        prospect.leaves_room && prospect.tokens_per_second >= reading_tokens_per_second;
    if (prospect.fits && prospect.entry->purpose == hub::Purpose::chat && (is_easy || !chosen)) {
      chosen = prospect;
    }
  }
  return chosen;
}

}  // namespace burro
