#include "testbench/cli/outputs.h"

#include <array>
#include <exception>
#include <iostream>
#include <utility>

#include "testbench/results/json_output.h"

namespace flitwise {
namespace {

constexpr std::array kOutputOptions{"--json",     "--ops",   "--counters", "--flows",
                                    "--timeline", "--waves", "--junit",    "--trace"};
constexpr std::array kInputOptions{"TRACE", "--sizes", "--expert-load", "--groups"};

void add_named_inputs(const Arguments& arguments, std::vector<std::string>& inputs) {
  for (const char* option : kInputOptions) {
    if (arguments.has(option)) inputs.push_back(arguments.text(option));
  }
  // The path of a library in BLOCK=IMPL[@CHIP].
  for (const std::string_view option : {"--rtl", "--block"}) {
    for (std::string text : arguments.all(option)) {
      if (option == "--rtl") text = text.substr(0, text.rfind('@'));
      if (text.find('/') != std::string::npos) inputs.push_back(text.substr(text.find('=') + 1));
    }
  }
}

}  // namespace

Outputs::Outputs(const Arguments& arguments, std::vector<std::string> inputs) : arguments_(&arguments) {
  add_named_inputs(arguments, inputs);
  require_free_output("standard output", "-", inputs);
  for (const std::string_view option : kOutputOptions) {
    if (!arguments.has(option)) continue;
    const std::string path = arguments.text(option);
    if (is_standard_output(path)) {
      if (std::exchange(stdout_taken_, true)) throw InputError("only one output can go to standard output");
      continue;
    }
    require_free_output(option, path, inputs);
    inputs.push_back(path);
  }
}

void Outputs::write(std::string_view option, const std::function<void(std::ostream&)>& content) const {
  if (arguments_->has(option)) write_file(arguments_->text(option), content);
}

void Outputs::write_json(const boost::json::value& value) const {
  write("--json", [&](std::ostream& out) { out << pretty(value); });
}

void Outputs::print(std::string_view text) const {
  if (!stdout_taken_) write_file("-", [&](std::ostream& out) { out << text; });
}

int Outputs::report(std::string_view text, const boost::json::value& value) const {
  WriteErrors errors;
  errors.attempt([&] { print(text); });
  errors.attempt([&] { write_json(value); });
  return errors.exit_status_or(0);
}

void WriteErrors::attempt(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception& error) {
    print_message(std::string("error: ") + error.what());
    failed_ = true;
  }
}

void print_message(std::string_view line) { std::cerr << std::string(line) + '\n'; }

}  // namespace flitwise
