#include "platform/standard_input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

namespace burro {

bool standard_input_is_inherited() {
  // Only Linux has this link.
  const std::string link = fmt::format("/proc/{}/fd/{}", ::getppid(), STDIN_FILENO);
  struct stat ours {};
  struct stat parents {};
  return ::fstat(STDIN_FILENO, &ours) == 0 && ::stat(link.c_str(), &parents) == 0 &&
         ours.st_dev == parents.st_dev && ours.st_ino == parents.st_ino;
}

}  // namespace burro
