#include <sysc/kernel/sc_externs.h>

#include <csignal>
#include <cstdlib>
#include <exception>

#include "testbench/cli/commands.h"
#include "testbench/cli/memory_limit.h"
#include "testbench/cli/outputs.h"

int sc_main(int argc, char** argv) {
  try {
    const auto arguments = flitwise::parse_arguments(argc, argv);
    for (const flitwise::Command& command : flitwise::commands()) {
      if (arguments && arguments->command == command.name) return command.run(*arguments);
    }
    return 0;
  } catch (const flitwise::InputError& error) {
    flitwise::print_message(std::string("error: ") + error.what());
    return 2;
  } catch (const std::exception& error) {
    flitwise::print_message(std::string("error: ") + error.what());
    return 1;
  }
}

int main(int argc, char** argv) {
  flitwise::limit_memory();
  // A closed pipe or a limit on file size is then a failed write, which spares the other outputs.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 0);
  return sc_core::sc_elab_and_sim(argc, argv);
}
