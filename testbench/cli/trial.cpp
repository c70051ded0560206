#include "testbench/cli/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/describe/class.hpp>
#include <boost/json.hpp>
#include <csignal>
#include <system_error>

#include "testbench/cli/progress.h"
#include "testbench/cli/simulation.h"
#include "testbench/cli/traffic_options.h"

namespace flitwise {

BOOST_DESCRIBE_STRUCT(Trial, (), (gbyte_per_s, accepted_load, is_saturated, problem, is_refused, limit))

namespace {

Trial simulate_trial(const Arguments& arguments) {
  Trial trial;
  try {
    Simulation simulation(arguments);
    const TrafficSpec spec = read_traffic(arguments, simulation.config());
    TrafficJob job(spec, simulation.config(), simulation.build(), simulation.seed(), "traffic");
    const Result result = simulation.run(job);
    trial.gbyte_per_s = result.throughput.gbyte_per_s_per_gpu;
    trial.accepted_load = result.throughput.accepted_load;
    trial.is_saturated = result.throughput.saturated;
    if (result.status != Status::kOk) trial.problem = result.problems.front();
    if (result.bottleneck.limit) trial.limit = result.bottleneck.limit->text();
  } catch (const InputError& error) {
    trial.problem = error.what();
    trial.is_refused = true;
  } catch (const std::exception& error) {
    trial.problem = error.what();
  }
  return trial;
}

}  // namespace

Trial run_trial(const Arguments& arguments) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a run");
  if (child == 0) {
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    const std::string answer = boost::json::serialize(boost::json::value_from(simulate_trial(arguments)));
    _exit(write(ends[1], answer.data(), answer.size()) < 0 ? 1 : 0);
  }
  close(ends[1]);
  std::string answer;
  for (pollfd readable{ends[0], POLLIN, 0};;) {
    constexpr int kPatienceMs = 100;
    if (Progress::interrupted()) kill(child, SIGKILL);
    if (poll(&readable, 1, kPatienceMs) <= 0) continue;
    std::array<char, 4096> bytes{};
    const ssize_t count = read(ends[0], bytes.data(), bytes.size());
    if (count <= 0) break;
    answer.append(bytes.data(), count);
  }
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (Progress::interrupted()) throw Interrupted();
  if (answer.empty()) throw std::runtime_error("a run has ended without a result");
  return boost::json::value_to<Trial>(boost::json::parse(answer));
}

}  // namespace flitwise
