#include "testbench/results/json_output.h"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <utility>

namespace flitwise {
namespace {

namespace json = boost::json;

json::value or_null(std::optional<double> value) { return value ? json::value(*value) : json::value(); }

json::object latency_json(const std::optional<Result::Latency>& latency) {
  const Result::Latency ns = latency.value_or(Result::Latency{});
  json::object object{{"min", ns.min}, {"mean", ns.mean}, {"p50", ns.p50}, {"p95", ns.p95},
                      {"p99", ns.p99}, {"p999", ns.p999}, {"max", ns.max}};
  if (!latency) {
    for (auto& field : object) field.value() = nullptr;
  }
  return object;
}

json::object throughput_json(const Result::Throughput& throughput) {
  return {{"offered_load", or_null(throughput.offered_load)},
          {"accepted_load", throughput.accepted_load},
          {"gbyte_per_s_per_gpu", throughput.gbyte_per_s_per_gpu},
          {"saturated", throughput.saturated},
          {"warmup_ns", or_null(throughput.warmup_ns)}};
}

json::object link_json(const Fabric::Stats& fabric) {
  const LinkLayer::Stats& link = fabric.link;
  return {{"frames_sent", link.frames_sent},
          {"frames_corrupted", link.frames_corrupted},
          {"frames_replayed", link.frames_replayed},
          {"replay_timeouts", link.replay_timeouts},
          {"pauses", link.pauses},
          {"frames_refused", link.frames_refused},
          {"packets_poisoned", link.packets_poisoned},
          {"links_failed", fabric.control.links_failed},
          {"packets_discarded", fabric.losses.packets},
          {"credit_stall_ns", static_cast<double>(link.credit_stall) / kNanosecond}};
}

json::value rtl_fabric_json(const std::optional<Result::RtlFabric>& fabric) {
  if (!fabric) return nullptr;
  json::array path;
  for (const auto& [leg, place, model_ns, rtl_ns] : fabric->path)
    path.push_back({{"leg", leg}, {"place", place}, {"model_ns", model_ns}, {"rtl_ns", rtl_ns}});
  return {{"operations", fabric->operations},
          {"largest_difference_ns", fabric->largest_difference_ns},
          {"mean_latency_ratio", or_null(fabric->mean_latency_ratio)},
          {"throughput_ratio", or_null(fabric->throughput_ratio)},
          {"latency_tolerance", or_null(fabric->latency_tolerance)},
          {"path", std::move(path)},
          {"cycles", fabric->cycles},
          {"bytes_read_back", fabric->bytes_read_back},
          {"codewords_lost", fabric->codewords_lost},
          {"packets_poisoned", fabric->packets_poisoned},
          {"links_retrained", fabric->links_retrained},
          {"requests_repeated", fabric->requests_repeated}};
}

json::object rtl_json(const Result::Rtl& rtl) {
  json::array blocks;
  for (const auto& [name, instances, cycles, transfers, idle_instances] : rtl.blocks) {
    blocks.push_back({{"name", name},
                      {"instances", instances},
                      {"cycles", cycles},
                      {"transfers", transfers},
                      {"idle_instances", idle_instances}});
  }
  return {{"instances", rtl.instances},
          {"cycles_compared", rtl.cycles_compared},
          {"blocks", std::move(blocks)},
          {"fabric", rtl_fabric_json(rtl.fabric)}};
}

json::object bottleneck_json(const Bottleneck& bottleneck) {
  json::array links;
  for (const Bottleneck::Link& link : bottleneck.links) {
    json::object use;
    for (std::size_t i = 0; i < link.use.size(); ++i) use[Bottleneck::kUses.at(i)] = link.use.at(i);
    links.push_back({{"from", link.from}, {"to", link.to}, {"utilisation", link.utilisation}, {"use", use}});
  }
  json::value main_wait;
  if (const auto& wait = bottleneck.wait) {
    main_wait = json::object{{"leg", wait->row.leg},
                             {"place", wait->row.place},
                             {"stage", wait->row.stage},
                             {"ns", wait->row.ns},
                             {"cause", wait->cause}};
  }
  json::array waits;
  for (const auto& [cause, ns] : bottleneck.waits) waits.push_back({{"cause", cause}, {"ns", ns}});
  json::value limit;
  if (const auto& found = bottleneck.limit) {
    limit = json::object{{"resource", found->resource},
                         {"place", found->place},
                         {"setting", found->setting},
                         {"text", found->text()}};
  }
  return {{"limit", std::move(limit)},
          {"duration_ns", to_ns(bottleneck.duration)},
          {"busiest_links", std::move(links)},
          {"main_wait", std::move(main_wait)},
          {"waits", std::move(waits)}};
}

json::object cells_json(const CellEdge::Stats& cells) {
  return {{"sent", cells.cells},
          {"requests", cells.requests},
          {"grants", cells.grants},
          {"holes_expired", cells.expired},
          {"reassembly_peak_packets", cells.peak_packets},
          {"reassembly_packets", cells.limit_packets}};
}

json::array table_json(const std::vector<Row>& rows) {
  json::array table;
  for (const Row& row : rows) {
    json::object object;
    for (const auto& [name, cell] : row) object[name] = json::value_from(cell);
    table.push_back(std::move(object));
  }
  return table;
}

// An empty `indent` keeps the value on one line.
void append(std::string& text, const json::value& value, const std::string& indent) {
  if (!value.is_structured()) {
    text += value.is_double() ? fmt::to_string(value.get_double()) : json::serialize(value);
    return;
  }
  const std::string inner = indent.empty() ? "" : indent + "  ";
  std::string separator = inner;
  const auto next = [&] { text += std::exchange(separator, inner.empty() ? ", " : "," + inner); };
  text += value.is_object() ? '{' : '[';
  if (value.is_object()) {
    for (const auto& field : value.get_object()) {
      next();
      text += json::serialize(field.key()) + ": ";
      append(text, field.value(), inner);
    }
  } else {
    for (const json::value& item : value.get_array()) {
      next();
      append(text, item, "");
    }
  }
  if (separator != inner) text += indent;
  text += value.is_object() ? '}' : ']';
}

}  // namespace

json::object to_json(const Result& result, std::uint64_t seed, json::object config, json::object host) {
  json::array path;
  for (const PathRow& row : result.path) {
    path.push_back({{"leg", row.leg}, {"place", row.place}, {"stage", row.stage}, {"ns", row.ns}});
  }
  json::array classes;
  for (const Result::ClassRow& row : result.classes) {
    classes.push_back({{"class", row.traffic_class},
                       {"latency_ns", latency_json(row.latency_ns)},
                       {"gbyte_per_s", row.gbyte_per_s}});
  }
  json::array goodput;
  for (const Goodput::Row& row : result.goodput) {
    goodput.push_back({{"time_ns", row.time_ns}, {"gbyte_per_s", row.gbyte_per_s}});
  }
  json::array changes;
  for (const Result::LinkChange& change : result.link_changes) {
    changes.push_back({{"time_ns", change.time_ns}, {"link", change.link}, {"state", change.state}});
  }
  json::array faults;
  for (const auto& [kind, target, time_ns, end_ns] : result.faults)
    faults.push_back({{"kind", kind}, {"target", target}, {"time_ns", time_ns}, {"end_ns", or_null(end_ns)}});
  json::array link_use;
  for (const auto& [chip, utilisation] : result.bottleneck.chips)
    link_use.push_back({{"chip", chip}, {"utilisation", json::value_from(utilisation)}});
  const PhyLayer::Stats& phy = result.fabric.phy;
  const ReductionUnit::Stats& reduction = result.fabric.reduction;
  json::object object{
      {"format", "flitwise-result"},
      {"version", 1},
      {"status", name_of(result.status)},
      {"problems", json::value_from(result.problems)},
      {"notes", json::value_from(result.notes)},
      {"seed", seed},
      {"time_ns", to_ns(result.time)},
      {"ops",
       {{"issued", result.ops.issued}, {"completed", result.ops.completed}, {"failed", result.ops.failed}}},
      {"payload_bytes", result.payload_bytes},
      {"latency_ns", latency_json(result.latency_ns)},
      {"throughput", throughput_json(result.throughput)},
      {"classes", std::move(classes)},
      {"phy", {{"codewords", phy.codewords}, {"codewords_uncorrectable", phy.codewords_uncorrectable}}},
      {"link", link_json(result.fabric)},
      {"transaction",
       {{"retries", result.fabric.transaction.retries},
        {"duplicates", result.fabric.transaction.duplicates}}},
      {"switch", json::object{{"flit_hops", result.fabric.switches.flit_hops}}},
      {"bottleneck", bottleneck_json(result.bottleneck)},
      {"energy",
       {{"link_watts", result.energy.link_watts},
        {"pj_per_payload_bit", or_null(result.energy.pj_per_payload_bit)}}},
      {"fast_forward", result.skipped.time == 0
                           ? boost::json::value()
                           : boost::json::value({{"skipped_ns", to_ns(result.skipped.time)},
                                                 {"skipped_bytes", result.skipped.bytes}})},
      {"faults", std::move(faults)},
      {"cells", cells_json(result.fabric.cells)},
      {"reduction",
       {{"operations", reduction.operations},
        {"peak_entries", reduction.peak_entries},
        {"expired", reduction.expired}}},
      {"path", std::move(path)},
      {"goodput", std::move(goodput)},
      {"recovery_ns", or_null(result.recovery_ns)},
      {"link_changes", std::move(changes)},
      {"link_use", std::move(link_use)},
      {"config", std::move(config)},
      {"rtl", rtl_json(result.rtl)},
      {"host", std::move(host)}};
  for (const auto& [name, rows] : result.tables) object[name] = table_json(rows);
  for (const auto& [name, row] : result.objects)
    object[name] = row.empty() ? json::value() : table_json({row}).front();
  return object;
}

json::value to_json(const ResolvedSetting::Value& value) {
  return std::visit([](const auto& held) { return json::value_from(held); }, value);
}

std::string pretty(const json::value& value) {
  std::string text;
  append(text, value, "\n");
  return text + '\n';
}

}  // namespace flitwise
