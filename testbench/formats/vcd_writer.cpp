#include "testbench/formats/vcd_writer.h"

#include <algorithm>
#include <ostream>

namespace flitwise {

VcdWriter::VcdWriter(std::ostream& out, std::string_view unit, std::string_view prefix)
    : out_(&out), prefix_(prefix) {
  out << "$timescale " << unit << " $end\n";
}

void VcdWriter::open_scope(std::string_view name) { *out_ << "$scope module " << name << " $end\n"; }
void VcdWriter::close_scope() { *out_ << "$upscope $end\n"; }

std::size_t VcdWriter::declare(std::string_view name, unsigned bits) {
  constexpr std::size_t kLetters = 26;
  std::string code = prefix_;
  for (std::size_t rest = variables_.size() + 1; rest != 0; rest /= kLetters)
    code += static_cast<char>('a' + (rest % kLetters));
  *out_ << "$var wire " << bits << ' ' << code << ' ' << name << " $end\n";
  variables_.push_back({code, bits, {}});
  return variables_.size() - 1;
}

void VcdWriter::at(std::int64_t time) {
  if (time_ < 0) *out_ << "$enddefinitions $end\n";
  if (time != time_) *out_ << '#' << time << '\n';
  time_ = time;
}

void VcdWriter::set(std::size_t variable, ConstBits value) {
  auto& [code, bits, last] = variables_[variable];
  if (std::ranges::equal(value, last)) return;
  last.assign(value.begin(), value.end());
  std::string digits;
  for (unsigned i = bits; i-- != 0;) {
    if (test(value, i) || !digits.empty() || i == 0) digits += test(value, i) ? '1' : '0';
  }
  *out_ << (bits == 1 ? "" : "b") << digits << (bits == 1 ? "" : " ") << code << '\n';
}

}  // namespace flitwise
