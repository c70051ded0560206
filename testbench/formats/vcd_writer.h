#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "models/base/bits.h"

namespace flitwise {

// Writes a value change dump (IEEE 1364). All variables are declared before the first time is set.
class VcdWriter {
 public:
  // `unit` is that of the times, such as "1ps". Codes begin with `prefix`, to keep clear of another writer's.
  VcdWriter(std::ostream& out, std::string_view unit, std::string_view prefix = {});

  void open_scope(std::string_view name);
  void close_scope();
  std::size_t declare(std::string_view name, unsigned bits);

  // Times never fall.
  void at(std::int64_t time);
  // Writes only a change.
  void set(std::size_t variable, ConstBits value);
  void set(std::size_t variable, Word value) { set(variable, {&value, 1}); }

 private:
  struct Variable {
    std::string code;
    unsigned bits;
    Mask value;
  };

  std::ostream* out_;
  std::string prefix_;
  std::vector<Variable> variables_;
  std::int64_t time_ = -1;
};

}  // namespace flitwise
