#pragma once

#include <string>
#include <string_view>

namespace flitwise {

// A library that a user has built with one of Flitwise's CMake functions. It stays loaded.
struct SharedLibrary {
  struct Kind {
    std::string_view suffix;  // of its file
    const char* entry;        // the function that it exports
    std::string_view maker;   // for messages
  };

  // A name with a slash is a path. Any other is looked for, with the suffix, in the folders of
  // FLITWISE_RTL_PATH, and then in lib/flitwise beside the program's folder. Throws InputError.
  SharedLibrary(const std::string& name, const Kind& kind);

  // Another function that it may export, or null.
  void* find(const char* symbol) const;

  std::string path;
  void* handle;
  void* entry;
};

}  // namespace flitwise
