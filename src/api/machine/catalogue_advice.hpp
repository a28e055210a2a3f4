#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hub/catalogue.hpp"

// Which of the catalogue's models suit this machine.
namespace burro {

struct Prospect {
  const hub::CatalogueEntry* entry;
  bool fits;
  bool leaves_room;                         // for a long context, and for other programs
  std::optional<double> tokens_per_second;  // of one stream's decode, if it generates and fits
};

struct Bandwidth {
  double bytes_per_second;
  bool is_stored;  // by `burro tune`
};

// Measuring it takes about a second.
Bandwidth find_bandwidth(std::optional<int> threads, std::optional<int64_t> memory_bytes);

std::vector<Prospect> assess_catalogue(int64_t memory_bytes, double bytes_per_second);

// The most capable chat model that leaves room and writes faster than one reads, or else the first
// that fits.
std::optional<Prospect> recommend(const std::vector<Prospect>& prospects);

}  // namespace burro
