#include <fmt/format.h>

#include <boost/json/value_from.hpp>
#include <cmath>

#include "testbench/cli/commands.h"
#include "testbench/cli/options.h"
#include "testbench/cli/progress.h"
#include "testbench/cli/simulation.h"
#include "testbench/cli/traffic_options.h"
#include "testbench/cli/trial.h"
#include "testbench/config/assignment.h"
#include "testbench/results/derived.h"
#include "testbench/results/json_output.h"
#include "testbench/results/text_table.h"

namespace flitwise {
namespace {

// The values of a setting that are tried, numbered in rising order. Real ones have three digits.
class Ladder {
 public:
  explicit Ladder(const Domain& domain) : domain_(&domain) {}

  double value(std::int64_t step) const {
    if (domain_->power_of_two) return std::ldexp(1, static_cast<int>(step));
    if (!is_real()) return static_cast<double>(step * domain_->multiple);
    const std::int64_t decade = step / kRealSteps;
    return static_cast<double>(100 + (step % kRealSteps)) * std::pow(10, decade) /
           std::pow(10, kRealDecadesBelow);
  }
  // The first whose value is no less, within the domain.
  std::int64_t step(double least) const {
    const double wanted = std::clamp(least, domain_->least, domain_->most);
    std::int64_t below = -1;
    std::int64_t above = 1;
    while (value(above) < wanted) above *= 2;
    while (above - below > 1)
      (value((above + below) / 2) < wanted * (1 - 1e-9) ? below : above) = (above + below) / 2;
    return value(above) > domain_->most ? above - 1 : above;
  }
  bool is_real() const { return domain_->kind == Domain::Kind::kReal; }

 private:
  static constexpr std::int64_t kRealSteps = 900;
  static constexpr int kRealDecadesBelow = 5;

  const Domain* domain_;
};

struct Sizing {
  std::string key;
  Ladder ladder;
  boost::json::value own;  // the system's
  std::optional<double> derived;
  std::int64_t ample;
  std::int64_t least = 0;
  Trial at_least{};
};

Sizing read_sizing(const std::string& key, const System& system, const std::vector<DerivedFigure>& figures) {
  constexpr double kAmpleFactor = 4;
  constexpr double kUsualSize = 256;  // in place of auto
  const Setting& setting = *find_key(key, "--setting").setting;
  const Domain::Kind kind = setting.domain.kind;
  if ((kind != Domain::Kind::kCount && kind != Domain::Kind::kBytes && kind != Domain::Kind::kReal) ||
      setting.key.ends_with("_m") || setting.key.ends_with("_per_bit"))
    throw InputError(fmt::format("--setting: {} is not a size or a rate", key));
  if (setting.key.starts_with("topology.") || setting.key.starts_with("phy.") ||
      setting.key.starts_with("collective."))
    throw InputError(
        fmt::format("--setting: {} is no buffer, count or rate behind given links; sweep it", key));
  auto own = std::ranges::find(system.settings, key, &ResolvedSetting::key);
  if (own == system.settings.end())
    own = std::ranges::find(system.settings, setting.key, &ResolvedSetting::key);
  const boost::json::value value = own == system.settings.end() ? boost::json::value() : to_json(own->value);
  const std::optional<double> derived = derived_need(figures, key);
  const double has = value.is_number() ? value.to_number<double>() : kUsualSize;
  const Ladder ladder(setting.domain);
  return {key, ladder, value, derived, ladder.step(kAmpleFactor * derived.value_or(has))};
}

// Each setting is searched while the others that were named are ample.
class SizeSearch {
 public:
  SizeSearch(const Arguments& arguments, std::vector<Sizing>& sizings)
      : base_(arguments), sizings_(&sizings) {
    base_.given.erase("--json");
  }

  // All go up until that gains no more. One that the system refuses comes down to the most that it takes.
  Trial find_ample() {
    constexpr double kGain = 1.003;
    for (Sizing& each : *sizings_) fit(each);
    for (Trial best = require_sound(run());;) {
      const std::vector<Sizing> before = *sizings_;
      for (Sizing& each : *sizings_) {
        each.ample = each.ladder.step(2 * each.ladder.value(each.ample));
        fit(each);
      }
      if (std::ranges::equal(before, *sizings_, {}, &Sizing::ample, &Sizing::ample)) return best;
      const Trial next = require_sound(run());
      if (next.gbyte_per_s > kGain * best.gbyte_per_s) {
        best = next;
        continue;
      }
      *sizings_ = before;
      return best;
    }
  }

  // It ends with a value that reaches the rate, next to one that does not or is not allowed.
  void find_least(Sizing& sizing, const Trial& ample, double rate) {
    std::int64_t below = sizing.ladder.step(0) - 1;
    sizing.least = sizing.ample;
    sizing.at_least = ample;
    while (sizing.least - below > 1) {
      const std::int64_t step = (sizing.least + below) / 2;
      const Trial trial = run(&sizing, step);
      if (trial.problem.empty() && trial.gbyte_per_s >= rate) {
        sizing.least = step;
        sizing.at_least = trial;
      } else {
        below = step;
      }
    }
  }

 private:
  static std::string assignment(const Sizing& sizing, std::int64_t step) {
    return fmt::format("{}={:.15g}", sizing.key, sizing.ladder.value(step));
  }
  static Trial require_sound(Trial trial) {
    if (trial.is_refused) throw InputError(trial.problem);
    if (!trial.problem.empty()) throw std::runtime_error("with ample values: " + trial.problem);
    if (trial.gbyte_per_s == 0)
      throw InputError("nothing was delivered in the measured window; raise --duration");
    return trial;
  }

  // The system's own refusals take no run to find.
  void fit(Sizing& sizing) const {
    for (const std::int64_t least = sizing.ladder.step(0);; sizing.ample -= 1 + (sizing.ample / 16)) {
      Arguments arguments = base_;
      arguments.given["--set"].push_back(assignment(sizing, sizing.ample));
      try {
        return check_system(arguments);
      } catch (const InputError& error) {
        if (sizing.ample - 1 - (sizing.ample / 16) < least ||
            sizing.ladder.value(sizing.ample) <= own_value(sizing))
          throw InputError(fmt::format("--setting {}: {}", sizing.key, error.what()));
      }
    }
  }
  static double own_value(const Sizing& sizing) {
    return sizing.own.is_number() ? sizing.own.to_number<double>() / 2 : 0;
  }

  Trial run(const Sizing* varied = nullptr, std::int64_t step = 0) {
    Arguments arguments = base_;
    std::vector<std::string> shown;
    for (const Sizing& each : *sizings_) {
      arguments.given["--set"].push_back(assignment(each, &each == varied ? step : each.ample));
      if (varied == nullptr || &each == varied) shown.push_back(arguments.given["--set"].back());
    }
    Trial trial = run_trial(arguments);
    print_message(fmt::format("run {}: {}: {}", ++runs_, fmt::join(shown, " "),
                              trial.is_refused ? "not allowed"
                              : !trial.problem.empty()
                                  ? trial.problem
                                  : fmt::format("{:.4f} of the line rate", trial.accepted_load)));
    return trial;
  }

  Arguments base_;
  std::vector<Sizing>* sizings_;
  unsigned runs_ = 0;
};

boost::json::value number_json(const Sizing& sizing, double value) {
  return sizing.ladder.is_real() ? boost::json::value(value) : boost::json::value(std::llround(value));
}

}  // namespace

int size_settings(const Arguments& arguments) {
  const System system = read_system(arguments);
  const Outputs outputs = outputs_beside(system, arguments);
  read_traffic(arguments, system.config);
  const double reach =
      arguments.read("--reach", [](std::string_view text) { return parse_within(text, 0.01, 1); });
  if (!arguments.has("--setting"))
    throw InputError("name a --setting, such as link.buffer_flits or transaction.tags");
  const std::vector<DerivedFigure> figures = derived_figures(system.config);
  std::vector<Sizing> sizings;
  for (const std::string& key : arguments.all("--setting")) {
    if (std::ranges::count(sizings, key, &Sizing::key) == 0)
      sizings.push_back(read_sizing(key, system, figures));
  }

  const Progress progress;
  SizeSearch search(arguments, sizings);
  Trial ample;
  std::size_t done = 0;
  try {
    ample = search.find_ample();
    for (; done < sizings.size(); ++done) search.find_least(sizings[done], ample, reach * ample.gbyte_per_s);
  } catch (const Interrupted&) {
    print_message("interrupted");
  }

  TextTable table("lrrrrr");
  table.add({"Setting", "Least", "Accepted load", "Derived", "The system's", "Ample"});
  boost::json::array rows;
  for (const Sizing& each : std::span(sizings).first(done)) {
    const double least = each.ladder.value(each.least);
    const double most = each.ladder.value(each.ample);
    table.add({each.key, fmt::format("{:.15g}", least), fmt::format("{:.4f}", each.at_least.accepted_load),
               each.derived ? fmt::to_string(*each.derived) : "-",
               each.own.is_number() ? fmt::to_string(each.own.to_number<double>()) : "auto",
               fmt::format("{:.15g}", most)});
    rows.push_back({{"setting", each.key},
                    {"least", number_json(each, least)},
                    {"accepted_load", each.at_least.accepted_load},
                    {"derived", each.derived ? number_json(each, *each.derived) : boost::json::value()},
                    {"own", each.own},
                    {"ample", number_json(each, most)}});
  }
  const Status status = done == sizings.size() ? Status::kOk : Status::kInterrupted;
  const std::string title = fmt::format(
      "The least that gives {:g}% of the rate on {}\n\nWith ample values it carries {:.4f} of the line rate. "
      "{}\n\n",
      100 * reach, system.name, ample.accepted_load,
      ample.is_saturated || !ample.limit.empty() ? ample.limit : "That is all that is offered.");
  const int written = outputs.report(done == 0 ? "" : title + table.text(),
                                     {{"format", "flitwise-size"},
                                      {"version", 1},
                                      {"status", name_of(status)},
                                      {"system", system.name},
                                      {"notes", boost::json::value_from(notes_on(system))},
                                      {"reach", reach},
                                      {"ample_load", ample.accepted_load},
                                      {"rows", std::move(rows)}});
  return written != 0 ? written : exit_status(status);
}

}  // namespace flitwise
