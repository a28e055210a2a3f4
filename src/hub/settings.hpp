#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace burro::hub {

// Nothing without a home folder, where the second fails.
std::optional<std::filesystem::path> find_cache_folder();
std::filesystem::path require_cache_folder();

struct Settings {
  // Reads the variables that the huggingface_hub package reads.
  static Settings from_environment();

  std::filesystem::path cache;
  std::string endpoint = "https://huggingface.co";
  std::string token;
  std::string certificate_file;  // empty for the system's own
  std::string certificate_folder;
  bool offline = false;
  bool uses_proxy = true;  // if the environment names one

  int attempts = 5;                                  // in a row that bring nothing
  std::chrono::milliseconds first_retry_delay{500};  // doubles with each attempt
  std::chrono::milliseconds stall_timeout{30'000};
  std::chrono::seconds longest_pause{310};  // that the hub may ask for; its limits span 5 minutes

  // huggingface_hub asks the hub's storage for no more than 50 GB without a range.
  int64_t longest_range_bytes = int64_t{32} << 30;
};

}  // namespace burro::hub
