#include "hub/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/log.hpp"

namespace burro::hub {

// Some network file systems have no locks. There, a clash ends in a wrong checksum at worst.
FileLock::FileLock(const std::filesystem::path& file, int permissions)
    : file_(file, O_RDWR | O_CREAT | O_NOFOLLOW, permissions) {
  ::fchmod(file_.number(), permissions);  // refused if the file is another user's
  if (::flock(file_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
    return;
  }
  log::info("waiting for another process that is downloading the same file");
  int result = 0;
  do {
    result = ::flock(file_.number(), LOCK_EX);
  } while (result != 0 && errno == EINTR);
}

}  // namespace burro::hub
