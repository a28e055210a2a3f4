#pragma once

#include <initializer_list>
#include <string>

namespace burro {

// A library that is opened at run time, so that the program starts without it. It is never closed,
// since drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // Takes the first of `files` that opens. `what` names it in errors: "the Vulkan loader".
  SharedLibrary(std::string what, std::initializer_list<const char*> files);

  // Fails if there is none.
  void* symbol(const char* name) const;

  template <class Pointer>
  Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(symbol(name));
  }

 private:
  std::string what_;
  void* handle_ = nullptr;
};

}  // namespace burro

// Declares a member that points to the function `name` of a SharedLibrary called `library`. A
// header may have made the name a macro for one version of the function.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name that is being declared.
#define BURRO_IMPORT(name) \
  decltype(&::name) name = library.find<decltype(&::name)>(BURRO_TEXT(name))
// NOLINTEND(bugprone-macro-parentheses)
#define BURRO_TEXT(name) #name
