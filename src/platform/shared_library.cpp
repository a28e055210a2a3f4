#include "platform/shared_library.hpp"

#include <dlfcn.h>

#include <utility>

#include "base/error.hpp"

namespace burro {

// Open MPI's plugins look for its symbols among the program's.
SharedLibrary::SharedLibrary(std::string what, std::initializer_list<const char*> files)
    : what_(std::move(what)) {
  for (const char* file : files) {
    handle_ = handle_ != nullptr ? handle_ : ::dlopen(file, RTLD_NOW | RTLD_GLOBAL);
  }
  if (handle_ == nullptr) {
    fail("{} ({}) is not installed", what_, *files.begin());
  }
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) {
    fail("{} is too old: it has no {}", what_, name);
  }
  return address;
}

}  // namespace burro
