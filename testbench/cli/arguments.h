#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/check.h"

namespace flitwise {

// A command line, still as text. Names are as typed in the help: "SYSTEM", "--bytes".
class Arguments {
 public:
  std::string command;
  // As a shell would need them: the program, and the whole command line.
  std::string program;
  std::string line;
  std::map<std::string, std::vector<std::string>, std::less<>> given;
  std::map<std::string, std::string, std::less<>> defaults;

  bool has(std::string_view name) const { return !all(name).empty(); }
  std::vector<std::string> all(std::string_view name) const {
    const auto found = given.find(name);
    return found == given.end() ? std::vector<std::string>{} : found->second;
  }
  // The value given, or the default, or nothing.
  std::string text(std::string_view name) const {
    if (has(name)) return all(name).back();
    const auto found = defaults.find(name);
    return found == defaults.end() ? "" : found->second;
  }
  // Refuses an option that was given, but would change nothing of `what`.
  void refuse_unless(bool applies, std::string_view name, std::string_view what) const {
    if (has(name) && !applies) throw InputError(std::string(name).append(" has no effect on ").append(what));
  }

  // parse(text(name)), with the option's name added to an error.
  template <class Parse>
  auto read(std::string_view name, Parse parse) const {
    try {
      return parse(text(name));
    } catch (const InputError& error) {
      throw InputError(std::string(name) + ": " + error.what());
    }
  }
};

// In quotes, if a shell would otherwise change it.
std::string shell_word(std::string_view word);

// Nothing if help or the version was asked for, and has been printed. Throws InputError.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace flitwise
