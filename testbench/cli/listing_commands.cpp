#include <fmt/format.h>

#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>

#include "testbench/cli/commands.h"
#include "testbench/cli/simulation.h"
#include "testbench/results/derived.h"
#include "testbench/results/json_output.h"
#include "testbench/results/text_table.h"

namespace flitwise {
namespace {

std::string value_text(const boost::json::value& value) {
  if (value.is_string()) return std::string(value.get_string());
  std::string text = pretty(value);
  std::erase_if(text, [](char letter) { return letter == '\n' || letter == ' '; });
  return text;
}

}  // namespace

int list_systems(const Arguments& arguments) {
  const Outputs outputs(arguments, {});
  TextTable table("lrrrll");
  table.add({"System", "GPUs", "Links", "GB/s", "Evidence", "Description"});
  boost::json::array rows;
  for (const std::string& name : preset_names()) {
    const System system = load_system(name, {});
    const int gpus = system.config.topology.gpus;
    const int links = links_per_gpu(system.config);
    const double rate = gbyte_per_s_per_gpu(system.config);
    table.add({name, fmt::to_string(gpus), fmt::to_string(links), fmt::format("{:g}", rate), system.evidence,
               system.description});
    rows.push_back({{"name", name},
                    {"gpus", gpus},
                    {"links_per_gpu", links},
                    {"gbyte_per_s_per_gpu", rate},
                    {"evidence", system.evidence},
                    {"description", system.description}});
  }
  return outputs.report(table.text() + "\nLinks and GB/s are per GPU, one way.\n",
                        {{"format", "flitwise-systems"}, {"version", 1}, {"systems", std::move(rows)}});
}

int describe_system(const Arguments& arguments) {
  const System system = read_system(arguments);
  const Outputs outputs = outputs_beside(system, arguments);

  TextTable settings_table("lrlll");
  settings_table.add({"Setting", "Value", "Unit", "Origin"});
  boost::json::array settings;
  for (const ResolvedSetting& setting : system.settings) {
    const boost::json::value value = to_json(setting.value);
    settings_table.add({setting.key, value_text(value), setting.unit, setting.origin, setting.note});
    settings.push_back({{"key", setting.key},
                        {"value", value},
                        {"unit", setting.unit},
                        {"origin", setting.origin},
                        {"note", setting.note}});
  }
  TextTable derived_table("lrll");
  derived_table.add({"Derived figure", "Value", "Unit"});
  boost::json::array derived;
  const std::vector<DerivedFigure> figures = derived_figures(system.config);
  for (const DerivedFigure& figure : figures) {
    derived_table.add({figure.key, fmt::format("{:.{}g}", figure.value, figure.value < 1e7 ? 7 : 15),
                       figure.unit, figure.meaning});
    derived.push_back(
        {{"key", figure.key}, {"value", figure.value}, {"unit", figure.unit}, {"note", figure.meaning}});
  }

  std::string title = system.name;
  if (!system.description.empty()) title += ": " + system.description;
  if (!system.evidence.empty()) title += "\nEvidence: " + system.evidence;
  std::vector<std::string> notes = notes_on(system);
  std::string findings;
  for (const std::string& line : shortfalls(system.config, figures)) {
    findings += fmt::format("{}Note: {}.\n", findings.empty() ? "\n" : "", line);
    notes.push_back(line);
    if (arguments.has("--json") && arguments.text("--json") == "-") print_message("note: " + line);
  }
  return outputs.report(
      fmt::format("{}\n\n{}\n{}{}", title, settings_table.text(), derived_table.text(), findings),
      {{"format", "flitwise-description"},
       {"version", 1},
       {"name", system.name},
       {"description", system.description},
       {"evidence", system.evidence},
       {"notes", boost::json::value_from(notes)},
       {"settings", std::move(settings)},
       {"derived", std::move(derived)}});
}

int list_settings(const Arguments& arguments) {
  Outputs(arguments, {}).print(settings_reference());
  return 0;
}

}  // namespace flitwise
