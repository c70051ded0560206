#include "testbench/cli/verify_report.h"

#include <fmt/format.h>

#include <pugixml.hpp>

#include "testbench/results/text_table.h"

namespace flitwise {

namespace {

boost::json::object failure_json(const VerifyRow& row, const VerifyRow::Failure& failure) {
  const Lockstep::Mismatch& mismatch = failure.mismatch;
  return {{"instance", row.name},      {"seed", failure.seed},        {"cycle", mismatch.cycle},
          {"signal", mismatch.signal}, {"model", mismatch.model},     {"rtl", mismatch.rtl},
          {"rule", mismatch.rule},     {"message", mismatch.message}, {"waves", failure.waves},
          {"command", failure.command}};
}

}  // namespace

std::string_view name_of(Compare compare) { return compare == Compare::kContract ? "contract" : "lockstep"; }

std::vector<std::string_view> VerifyRow::missed() const {
  std::vector<std::string_view> points;
  for (const auto& [point, hits] : cover) {
    if (hits == 0) points.emplace_back(point);
  }
  return points;
}

std::string VerifyRow::problem() const {
  if (failures.empty() && transfers == 0)
    return fmt::format("{} {}: nothing was transferred in {} cycles, so the RTL was not tested", label(),
                       shape, cycles);
  if (failures.empty())
    return fmt::format("{} {}: these cover points were not hit: {}", label(), shape,
                       fmt::join(missed(), ", "));
  std::string text;
  std::vector<std::uint64_t> failed;
  for (const Failure& failure : failures) {
    failed.push_back(failure.seed);
    if (failure.waves.empty()) continue;
    text += fmt::format("{}\n  shape {}, seed {}\n  waveform: {}\n  repeat with: {}\n",
                        failure.mismatch.message, shape, failure.seed, failure.waves, failure.command);
  }
  return text + fmt::format("  failing seeds: {}", fmt::join(failed, ", "));
}

std::string verify_text(const std::vector<VerifyRow>& rows) {
  TextTable table("lrlrrrrrl");
  table.add({"Block", "Shape", "Compared by", "Seeds", "Cycles", "Transfers", "Covered", "Mismatches"});
  VerifyRow sum;
  std::size_t mismatches = 0;
  std::string missed;
  for (const VerifyRow& row : rows) {
    table.add({row.label(), row.shape, std::string(name_of(row.compare)), fmt::to_string(row.seeds),
               fmt::to_string(row.cycles), fmt::to_string(row.transfers),
               fmt::format("{} of {}", row.cover.size() - row.missed().size(), row.cover.size()),
               fmt::to_string(row.failures.size()), row.passed() ? "ok" : "FAILED"});
    sum.cycles += row.cycles;
    sum.transfers += row.transfers;
    mismatches += row.failures.size();
    if (row.passed() && !row.missed().empty())
      missed += fmt::format("{} {} was too short to hit {}\n", row.label(), row.shape,
                            fmt::join(row.missed(), ", "));
  }
  table.add({"total", "", "", "", fmt::to_string(sum.cycles), fmt::to_string(sum.transfers), "",
             fmt::to_string(mismatches)});
  return table.text() + (missed.empty() ? "" : "\n" + missed);
}

boost::json::object verify_json(const VerifyRow& row) {
  boost::json::array failures;
  for (const VerifyRow::Failure& failure : row.failures) failures.push_back(failure_json(row, failure));
  boost::json::object cover;
  for (const auto& [point, hits] : row.cover) cover[point] = hits;
  boost::json::object json{{"name", row.name},
                           {"shape", row.shape},
                           {"compare", name_of(row.compare)},
                           {"seeds", row.seeds},
                           {"cycles", row.cycles},
                           {"transfers", row.transfers},
                           {"mismatches", failures.size()},
                           {"cover", cover},
                           {"failures", failures}};
  if (!row.library.empty()) json["library"] = row.library;
  if (!failures.empty()) json["first_mismatch"] = failures.front();
  return json;
}

void write_junit(std::ostream& out, const std::vector<VerifyRow>& rows, Compare asked) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = "flitwise verify";
  suite.append_attribute("tests") = rows.size();
  suite.append_attribute("failures") = std::ranges::count(rows, false, &VerifyRow::passed);
  suite.append_attribute("errors") = 0;
  for (const VerifyRow& row : rows) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = row.label().c_str();
    test.append_attribute("name") = (row.shape + (asked == Compare::kContract ? " contract" : "")).c_str();
    test.append_attribute("time") = fmt::format("{:.3f}", row.seconds).c_str();
    if (!row.passed()) {
      const std::string problem = row.problem();
      pugi::xml_node failure = test.append_child("failure");
      failure.append_attribute("message") = problem.substr(0, problem.find('\n')).c_str();
      failure.text() = problem.c_str();
    }
    std::string counts =
        fmt::format("{} seeds, {} cycles, {} transfers", row.seeds, row.cycles, row.transfers);
    for (const auto& [point, hits] : row.cover) counts += fmt::format("\n{}: {}", point, hits);
    test.append_child("system-out").text() = counts.c_str();
  }
  document.save(out, "  ");
}

}  // namespace flitwise
