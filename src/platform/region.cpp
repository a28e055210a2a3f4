#include "platform/region.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/units.hpp"

namespace burro {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

#ifdef MAP_NORESERVE
constexpr int map_flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
#else
constexpr int map_flags = MAP_PRIVATE | MAP_ANONYMOUS;
#endif

}  // namespace

Region::Region(int64_t bytes) {
  size_t space = bytes + huge_page_bytes;
  void* address = ::mmap(nullptr, space, PROT_READ | PROT_WRITE, map_flags, -1, 0);
  if (address == MAP_FAILED) {
    fail_with_errno("cannot reserve {} of memory", format_bytes(bytes));
  }
  mapping_ = {address, Unmap{space}};
  data_ = static_cast<std::byte*>(std::align(huge_page_bytes, bytes, address, space));
#ifdef MADV_HUGEPAGE
  ::madvise(data_, bytes, MADV_HUGEPAGE);
#endif
}

void Region::Unmap::operator()(void* address) const {
  ::munmap(address, bytes);
}

}  // namespace burro
