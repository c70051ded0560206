#pragma once

#include <boost/json/object.hpp>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "testbench/cosim/lockstep.h"

namespace flitwise {

// The runs of one block at one shape. Each run stops at its first mismatch.
struct VerifyRow {
  struct Failure {
    Lockstep::Mismatch mismatch;
    std::uint64_t seed = 0;
    std::string waves;  // empty if an earlier seed has failed in the same way
    std::string command;
  };

  std::string name;
  std::string library;
  std::string shape;
  Compare compare = Compare::kLockstep;
  bool is_whole = false;  // with all its directed stimulus, so that it must hit every cover point
  std::uint64_t seeds = 0;
  std::uint64_t cycles = 0;
  std::uint64_t transfers = 0;
  double seconds = 0;
  std::vector<Failure> failures{};
  std::map<std::string, std::uint64_t> cover{};  // hits, by point

  std::vector<std::string_view> missed() const;
  // Two idle blocks agree whatever is wrong with them.
  bool passed() const { return failures.empty() && transfers != 0 && (!is_whole || missed().empty()); }
  std::string label() const { return library.empty() ? name : name + "=" + library; }
  // Of a row that has not passed.
  std::string problem() const;
};

std::string_view name_of(Compare compare);
std::string verify_text(const std::vector<VerifyRow>& rows);
boost::json::object verify_json(const VerifyRow& row);
// The test cases of a run that has `asked` for contracts have names of their own.
void write_junit(std::ostream& out, const std::vector<VerifyRow>& rows, Compare asked);

}  // namespace flitwise
