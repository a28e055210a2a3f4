#include "hub/shared_blobs.hpp"

#include <fstream>
#include <string>

#include "hub/file_lock.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

constexpr size_t folder_digits = 2;

bool has_known_layout(const fs::path& store) {
  std::string version;
  std::ifstream(store / ".huggingface-shared-blobs") >> version;
  return version == "1";
}

bool may_lead_to(const fs::path& link, const fs::path& content) {
  std::error_code error;
  if (fs::status(link, error).type() == fs::file_type::not_found) {
    return false;
  }
  return fs::equivalent(link, content, error) || error;
}

// Without the whole list, nobody knows.
bool may_be_used(const fs::path& root, const fs::path& content, const fs::path& list) {
  std::ifstream links(list);
  for (std::string link; std::getline(links, link);) {
    if (may_lead_to(root / link, content)) {
      return true;
    }
  }
  return !links.eof();
}

}  // namespace

int64_t remove_shared_blob(const fs::path& root, const fs::path& link) {
  // By its name alone, so that a link can never lead a removal out of the store.
  const std::string hash = fs::read_symlink(link).filename();
  const fs::path store = root / "blobs";
  const fs::path content = store / hash.substr(0, folder_digits) / hash;
  std::error_code absent;
  const bool is_stored =
      !hash.starts_with('.') && has_known_layout(store) && fs::equivalent(link, content, absent);
  fs::remove(link);
  if (!is_stored) {
    return 0;
  }
  const FileLock lock(content.string() + ".lock", FileDescriptor::for_everyone);
  const fs::path list = content.string() + ".refs";
  if (may_be_used(root, content, list)) {
    return 0;
  }
  const auto bytes = static_cast<int64_t>(fs::file_size(content));
  fs::remove(content);
  fs::remove(list);
  return bytes;
}

}  // namespace burro::hub
