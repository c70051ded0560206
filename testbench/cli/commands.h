#pragma once

#include <string_view>
#include <vector>

#include "testbench/cli/arguments.h"

namespace flitwise {

struct Option {
  const char* name;         // its spellings, between commas; a positional argument if without a dash
  const char* placeholder;  // empty for a flag
  const char* help;
  const char* default_text = "";
  bool repeats = false;      // every value counts; others take one value
  bool is_optional = false;  // though positional
};

// An option with this placeholder takes the next word only if that is a number. Alone, its value is "true".
inline constexpr const char* kOptionalCount = "[N]";

// What Arguments knows an option by: the last one of "-b,--minbytes,--min-bytes".
constexpr std::string_view key_of(std::string_view name) { return name.substr(name.rfind(',') + 1); }

struct Command {
  const char* name;
  const char* help;
  const char* example;
  std::vector<Option> options;
  int (*run)(const Arguments&);  // returns the exit status
};

std::vector<Command> commands();

int list_systems(const Arguments& arguments);
int describe_system(const Arguments& arguments);
int list_settings(const Arguments& arguments);
int measure_latency(const Arguments& arguments);
int run_trace(const Arguments& arguments);
int run_traffic(const Arguments& arguments);
int size_settings(const Arguments& arguments);
int run_collective(const Arguments& arguments);
int calibrate_system(const Arguments& arguments);
int run_moe(const Arguments& arguments);
int run_step(const Arguments& arguments);
int verify_blocks(const Arguments& arguments);
int run_sweep(const Arguments& arguments);
int draw_report(const Arguments& arguments);

}  // namespace flitwise
