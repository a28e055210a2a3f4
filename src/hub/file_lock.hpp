#pragma once

#include <filesystem>

#include "base/file_descriptor.hpp"

namespace burro::hub {

// The lock that huggingface_hub takes too, for as long as this lives. Its file is made with
// `permissions` whatever the umask, so that the other users of a shared cache can take it.
class FileLock {
 public:
  static constexpr int for_the_group = 0664;

  FileLock(const std::filesystem::path& file, int permissions);

 private:
  FileDescriptor file_;
};

}  // namespace burro::hub
