#pragma once

#include <boost/json/object.hpp>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "models/fabric/fabric.h"
#include "testbench/cli/arguments.h"
#include "testbench/cli/outputs.h"
#include "testbench/cli/recordings.h"
#include "testbench/config/system.h"
#include "testbench/formats/line_reader.h"
#include "testbench/results/result.h"
#include "testbench/workload/job.h"

namespace flitwise {

// What all commands that simulate have in common: the system, the shared options, the run and its result.
class Simulation {
 public:
  explicit Simulation(const Arguments& arguments);

  const System& system() const { return system_; }
  const SystemConfig& config() const { return system_.config; }
  std::uint64_t seed() const { return seed_; }
  const Outputs& outputs() const { return outputs_; }
  // Once, after the refusals that are cheap.
  Fabric& build(WorkloadFeatures features = {});

  // Refuses an output that would overwrite it.
  void add_input(std::string path, std::string sha256);
  // Reads a table with read(input, notes), prints the notes, and records it as an input.
  template <class Read>
  auto read_input(const std::string& path, Read read) {
    LineReader input(path);
    std::vector<std::string> notes;
    auto content = read(input, notes);
    add_notes(notes);
    add_input(input.name(), input.finish_hash());
    return content;
  }
  // Prints them, and keeps them for the result.
  void add_notes(const std::vector<std::string>& notes);
  Result run(Job& job);
  // Prints the text and any problems, writes the JSON and the recordings, and returns the exit status.
  int finish(const Result& result, std::string_view text) const;

 private:
  boost::json::object config_json() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Arguments* arguments_;
  System system_;
  std::uint64_t seed_;
  Outputs outputs_;
  std::vector<std::string> notes_;
  Fabric* fabric_ = nullptr;
  std::optional<Recordings> recordings_;
};

// The system that SYSTEM and --set name, and outputs that spare its files.
System read_system(const Arguments& arguments);
// Only throws what that would.
void check_system(const Arguments& arguments);
Outputs outputs_beside(const System& system, const Arguments& arguments);
// What read_system has printed.
std::vector<std::string> notes_on(const System& system);

}  // namespace flitwise
