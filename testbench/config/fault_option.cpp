#include "testbench/config/fault_option.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <string>

#include "models/base/check.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

enum class Keyword : std::uint8_t { kLinkDown, kLaneDown, kBer, kSwitchDown, kGpuDown };

// In the order of Keyword.
constexpr std::array<std::string_view, 5> kKeywords{"link_down", "lane_down", "ber", "switch_down",
                                                    "gpu_down"};
constexpr std::array kKinds{Fault::Kind::kLinkDown, Fault::Kind::kLaneDown, Fault::Kind::kBer,
                            Fault::Kind::kChipDown, Fault::Kind::kChipDown};

void read_times(std::string_view text, Fault& fault) {
  std::size_t plus = text.find('+');
  while (plus != std::string_view::npos && plus > 0 && (text[plus - 1] == 'e' || text[plus - 1] == 'E')) {
    plus = text.find('+', plus + 1);
  }
  fault.start = parse_time(text.substr(0, plus));
  if (plus == std::string_view::npos) return;
  fault.end = fault.start + parse_time(text.substr(plus + 1));
  if (fault.end == fault.start) throw InputError("a duration must be more than 0");
  if (fault.end > kLastTime) throw InputError("it ends after more than an hour; leave the duration out");
}

void read_target(std::string_view text, Keyword word, const Topology& topology, Fault& fault) {
  const std::size_t dot = text.find('.');
  const std::string name = lowered(trimmed(text.substr(0, dot)));
  fault.chip = topology.chip_named(name);
  fault.port.reset();
  if (dot != std::string_view::npos) {
    const std::uint64_t port = parse_count(text.substr(dot + 1));
    const std::size_t ports = topology.ports(fault.chip).size();
    if (port >= ports) throw InputError(fmt::format("{} has ports 0 to {}", name, ports - 1));
    fault.port = static_cast<Port>(port);
  }
  const std::string_view kind = kKeywords.at(static_cast<std::size_t>(word));
  if (fault.kind == Fault::Kind::kChipDown) {
    if (fault.port ||
        !(word == Keyword::kGpuDown ? topology.is_gpu(fault.chip) : topology.is_switch(fault.chip))) {
      throw InputError(
          fmt::format("{} takes a whole chip of its kind, such as {}0; for any other, give link_down", kind,
                      word == Keyword::kGpuDown ? "gpu" : "switch"));
    }
  } else if (!fault.port && word != Keyword::kBer) {
    throw InputError(fmt::format("{} takes a port, such as {}.0", kind, name));
  }
}

}  // namespace

std::vector<Fault> parse_fault(std::string_view text, const Topology& topology) {
  const std::size_t colon = text.find(':');
  const std::size_t at = text.find('@');
  if (at == std::string_view::npos || colon > at) {
    throw InputError("write KIND:TARGET@TIME[+DURATION], such as link_down:gpu0.3@5us");
  }
  const std::string_view kind = text.substr(0, colon);
  const std::size_t equals = kind.find('=');
  const auto word = static_cast<Keyword>(parse_choice(kind.substr(0, equals), kKeywords));
  if ((word == Keyword::kBer) != (equals != std::string_view::npos)) {
    throw InputError("ber, and no other kind, takes a value, such as ber=1e-3");
  }
  Fault fault;
  fault.kind = kKinds.at(static_cast<std::size_t>(word));
  if (word == Keyword::kBer) fault.ber = parse_within(kind.substr(equals + 1), 0, 0.5);
  read_times(text.substr(at + 1), fault);

  std::vector<std::string> targets;
  boost::split(targets, text.substr(colon + 1, at - colon - 1), [](char letter) { return letter == ','; });
  std::vector<Fault> faults;
  for (const std::string& target : targets) {
    read_target(target, word, topology, fault);
    faults.push_back(fault);
  }
  return faults;
}

}  // namespace flitwise
