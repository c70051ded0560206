#include <fmt/format.h>

#include "testbench/config/settings.h"
#include "testbench/config/system.h"

namespace flitwise {
namespace {

std::string default_text(const Setting& setting) {
  return std::visit(
      []<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::vector<int>>) {
          return fmt::format("{}", fmt::join(value, ", "));
        } else {
          return fmt::format("{}", value);
        }
      },
      setting.domain.shown(setting.field.get(SystemConfig{}, 0)));
}

std::string source_text(const Provenance& provenance) {
  if (provenance.source.empty()) return {};
  return fmt::format(". The default is {}: {}", provenance.origin, provenance.source);
}

std::string section_head(std::string_view section, Field::Scope scope) {
  std::string tiers;
  if (scope == Field::Scope::kLinks)
    tiers = "`tierN.{0}.KEY` sets one tier. Only `nic.{0}.KEY` sets the link from a GPU to its NIC.\n\n";
  if (scope == Field::Scope::kSwitches)
    tiers = "`tierN.{0}.KEY` sets the switches whose links towards the GPUs are of tier N.\n\n";
  return fmt::format("## {}\n\n{}| Key | Unit | Allowed | Default | Meaning |\n|---|---|---|---|---|\n",
                     section, fmt::format(fmt::runtime(tiers), section));
}

}  // namespace

std::string settings_reference() {
  std::string page;
  std::string_view section;
  for (const Setting& setting : all_settings()) {
    if (const std::string_view own = setting.key.substr(0, setting.key.find('.')); own != section) {
      section = own;
      if (!page.empty()) page += '\n';
      page += section_head(section, setting.field.scope());
    }
    page += fmt::format(
        "| `{}` | {} | {} | {} | {}{}{} |\n", setting.key, setting.unit, setting.domain.allowed(),
        default_text(setting), setting.help,
        setting.condition != nullptr ? fmt::format(". Only with {}", setting.condition->text) : "",
        source_text(setting.provenance));
  }
  return page;
}

}  // namespace flitwise
