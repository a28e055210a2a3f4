#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace burro::hub {

struct Settings {
  // Reads the variables that the huggingface_hub package reads.
  static Settings from_environment();

  std::filesystem::path cache;
  std::string endpoint = "https://huggingface.co";
  std::string token;
  std::string certificate_file;  // empty for the system's own
  bool offline = false;

  int attempts = 5;                                  // in a row that bring nothing
  std::chrono::milliseconds first_retry_delay{500};  // doubles with each attempt
  std::chrono::milliseconds stall_timeout{30'000};
};

}  // namespace burro::hub
