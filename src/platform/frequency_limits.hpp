#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.hpp"

namespace burro {

// The folders of cpufreq, one for each group of cores. `root` is the folder that holds sys/.
std::vector<std::filesystem::path> frequency_policies(const std::filesystem::path& root);

// Lowers the whole machine's highest frequency and energy preference, and puts them back.
//
// What they were is first written to a journal. A small helper process restores it when this one
// ends, in whatever way. If both are killed, the next FrequencyLimits does.
class FrequencyLimits {
 public:
  // Fails if there is no cpufreq, no permission, or another process that is in charge.
  explicit FrequencyLimits(const std::filesystem::path& root);
  FrequencyLimits(const FrequencyLimits&) = delete;
  FrequencyLimits& operator=(const FrequencyLimits&) = delete;
  ~FrequencyLimits();

  // To this share of the highest frequency, and never above the machine's own limit. 1 restores.
  // It does not begin while the kernel itself lowers the frequency for heat.
  void set(double share);

 private:
  struct Setting {
    std::filesystem::path file;
    std::string value;
  };

  void start_helper();
  void remember();
  void restore();

  std::filesystem::path root_;
  std::vector<std::filesystem::path> policies_;
  std::filesystem::path journal_;
  std::optional<FileDescriptor> lock_;
  std::vector<Setting> originals_;
  double share_ = 1;
  pid_t helper_ = 0;
  int lifeline_ = -1;  // the helper waits for its end
};

}  // namespace burro
