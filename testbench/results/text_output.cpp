#include "testbench/results/text_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "testbench/results/text_table.h"

namespace flitwise {
namespace {

std::string ns_text(double ns) { return fmt::format("{:.2f}", ns); }

std::string bar(double share) {
  constexpr int kWholeWidth = 60;
  std::string text(std::lround(share * kWholeWidth), '#');
  return text;
}

std::string cell_text(const Cell& cell) {
  if (const auto* count = std::get_if<std::uint64_t>(&cell)) return fmt::to_string(*count);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{:.2f}", *real);
  return std::holds_alternative<std::string>(cell) ? std::get<std::string>(cell) : "-";
}

std::string throughput_text(const Result::Throughput& throughput) {
  std::string text = fmt::format("{:.5g} GB/s per sending GPU, {:.4g} of its line rate",
                                 throughput.gbyte_per_s_per_gpu, throughput.accepted_load);
  if (throughput.offered_load) text += fmt::format(" (offered {:g})", *throughput.offered_load);
  return throughput.saturated ? text + ", saturated" : text;
}

void add_bottleneck(TextTable& table, const Bottleneck& bottleneck) {
  for (const char* label = "Busiest links"; const Bottleneck::Link& link : bottleneck.links) {
    constexpr double kUnprinted = 0.0005;
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < link.use.size(); ++i) {
      if (link.use.at(i) >= kUnprinted)
        parts.push_back(fmt::format("{:.1f}% {}", 100 * link.use.at(i), Bottleneck::kUses.at(i)));
    }
    table.add({std::exchange(label, ""),
               fmt::format("{} to {}, {:.1f}% busy{}{}", link.from, link.to, 100 * link.utilisation,
                           parts.empty() ? "" : ": ", fmt::join(parts, ", "))});
  }
  if (const auto& wait = bottleneck.wait) {
    table.add({"Main wait", fmt::format("{:.2f} ns for {} ({}, {}, {})", wait->row.ns, wait->cause,
                                        wait->row.leg, wait->row.place, wait->row.stage)});
  }
}

}  // namespace

std::string limit_text(const Result& result) {
  if (result.bottleneck.limit) return result.bottleneck.limit->text() + "\n\n";
  const bool keeps_up =
      result.throughput.offered_load && !result.throughput.saturated && result.status == Status::kOk;
  return keeps_up && result.latency_ns ? "Nothing limits the rate: the fabric carries what is offered.\n\n"
                                       : "";
}

std::string summary_text(const Result& result) {
  TextTable table("ll");
  table.add({"Status", std::string(name_of(result.status))});
  table.add({"Last completion", result.ops.completed == 0 ? "none" : ns_text(to_ns(result.time)) + " ns"});
  table.add({"Operations", fmt::format("{} issued, {} completed, {} failed", result.ops.issued,
                                       result.ops.completed, result.ops.failed)});
  table.add({"Payload", fmt::format("{} B", result.payload_bytes)});
  if (result.skipped.time != 0) {
    table.add({"Fast-forward",
               fmt::format("{} B and {} ns were extrapolated from steady rates; --exact simulates them",
                           result.skipped.bytes, ns_text(to_ns(result.skipped.time)))});
  }
  table.add({"Throughput", throughput_text(result.throughput)});
  if (const auto& ns = result.latency_ns) {
    table.add(
        {"Latency (ns)",
         fmt::format("min {:.2f}, mean {:.2f}, p50 {:.2f}, p95 {:.2f}, p99 {:.2f}, p99.9 {:.2f}, max {:.2f}",
                     ns->min, ns->mean, ns->p50, ns->p95, ns->p99, ns->p999, ns->max)});
  }
  for (const auto& [number, ns, rate] : result.classes) {
    if (result.classes.size() == 1 || !ns) continue;
    table.add({fmt::format("Class {}", number),
               fmt::format("{:.2f} GB/s in all; latency p50 {:.2f}, p99 {:.2f} ns", rate, ns->p50, ns->p99)});
  }
  const LinkLayer::Stats& link = result.fabric.link;
  table.add({"Frames", fmt::format("{} sent, {} corrupted, {} replayed, {} replay timeouts", link.frames_sent,
                                   link.frames_corrupted, link.frames_replayed, link.replay_timeouts)});
  if (link.packets_poisoned != 0)
    table.add(
        {"Poisoned", fmt::format("{} packets had gone on before their check failed", link.packets_poisoned)});
  if (const PhyLayer::Stats& phy = result.fabric.phy; phy.codewords != 0) {
    table.add(
        {"Codewords", fmt::format("{} sent, {} uncorrectable", phy.codewords, phy.codewords_uncorrectable)});
  }
  add_bottleneck(table, result.bottleneck);
  if (const Result::Energy& energy = result.energy; energy.pj_per_payload_bit) {
    table.add({"Links' power", fmt::format("{:.4g} W, or {:.4g} pJ for each bit of payload",
                                           energy.link_watts, *energy.pj_per_payload_bit)});
  }
  if (link.credit_stall != 0) {
    table.add({"Credit stalls",
               ns_text(static_cast<double>(link.credit_stall) / kNanosecond) + " ns, summed over ports"});
  }
  if (const CellEdge::Stats& cells = result.fabric.cells; cells.limit_packets != 0) {
    table.add({"Cells",
               fmt::format(
                   "{} sent, with {} requests and {} grants; at most {} of {} packets reserved at an egress",
                   cells.cells, cells.requests, cells.grants, cells.peak_packets, cells.limit_packets)});
  }
  if (const ReductionUnit::Stats& reduction = result.fabric.reduction; reduction.operations != 0) {
    table.add(
        {"In switches", fmt::format("{} multicast stores and reducing loads, at most {} at once in a switch",
                                    reduction.operations, reduction.peak_entries)});
  }
  if (link.pauses != 0) {
    table.add({"Pauses", fmt::format("{}, and {} frames refused for want of headroom", link.pauses,
                                     link.frames_refused)});
  }
  if (const Fabric::Stats& fabric = result.fabric; fabric.control.links_failed != 0) {
    table.add(
        {"Faults",
         fmt::format("{} links failed, {} packets discarded, {} requests retried, {} duplicates filtered",
                     fabric.control.links_failed, fabric.losses.packets, fabric.transaction.retries,
                     fabric.transaction.duplicates)});
  }
  if (result.recovery_ns) table.add({"Recovery", ns_text(*result.recovery_ns) + " ns after the first fault"});
  if (result.rtl.instances != 0) {
    table.add({"RTL", fmt::format("{} in lockstep, {} cycles compared", result.rtl.instances,
                                  result.rtl.cycles_compared)});
  }
  for (const Result::RtlBlock& block : result.rtl.blocks) {
    table.add({"  " + block.name, fmt::format("{} of {} saw traffic: {} cycles, {} transfers",
                                              block.instances - block.idle_instances, block.instances,
                                              block.cycles, block.transfers)});
  }
  return limit_text(result) + table.text();
}

std::string path_text(const Result& result) {
  if (!result.latency_ns) return "";
  TextTable table("lllrrl");
  table.add({"Leg", "Place", "Stage", "ns", "Elapsed"});
  double elapsed = 0;
  const PathRow* last = nullptr;
  for (const PathRow& row : result.path) {
    const bool new_leg = last == nullptr || last->leg != row.leg;
    elapsed += row.ns;
    table.add({new_leg ? std::string(row.leg) : "", new_leg || last->place != row.place ? row.place : "",
               std::string(row.stage), ns_text(row.ns), ns_text(elapsed),
               bar(row.ns / result.latency_ns->mean)});
    last = &row;
  }
  table.add({"total", "", "", ns_text(result.latency_ns->mean)});
  return table.text();
}

std::string rtl_fabric_text(const Result::RtlFabric& fabric) {
  TextTable steps("llrrr");
  steps.add({"Leg", "Place", "Model (ns)", "RTL (ns)", "Difference"});
  Result::RtlFabric::Step total{"total", "", 0, 0};
  std::string_view last_leg;
  const auto add = [&](const Result::RtlFabric::Step& step) {
    constexpr double kUnprinted = 0.005;
    const double difference = step.rtl_ns - step.model_ns;
    steps.add({std::string(std::exchange(last_leg, step.leg) == step.leg ? "" : step.leg),
               std::string(step.place), ns_text(step.model_ns), ns_text(step.rtl_ns),
               ns_text(std::abs(difference) < kUnprinted ? 0 : difference)});
  };
  for (const Result::RtlFabric::Step& step : fabric.path) {
    add(step);
    total.model_ns += step.model_ns;
    total.rtl_ns += step.rtl_ns;
  }
  add(total);

  TextTable table("ll");
  table.add({"RTL fabric", fmt::format("{} cycles, {} B read back", fabric.cycles, fabric.bytes_read_back)});
  if (fabric.mean_latency_ratio && fabric.throughput_ratio) {
    table.add({"Compared", fmt::format("{} operations, whose latencies differ by at most {} ns",
                                       fabric.operations, ns_text(fabric.largest_difference_ns))});
    table.add({"RTL over model", fmt::format("{:.4f} in mean latency, {:.4f} in throughput",
                                             *fabric.mean_latency_ratio, *fabric.throughput_ratio)});
    const std::optional<double> tolerance = fabric.latency_tolerance;
    table.add({"Tolerance", !tolerance ? "times were not judged"
                            : *tolerance == 0
                                ? "none: each operation to the cycle"
                                : fmt::format("{:.1f}% of the mean latency", 100 * *tolerance)});
  }
  if (fabric.codewords_lost + fabric.links_retrained + fabric.requests_repeated != 0) {
    table.add(
        {"In the RTL",
         fmt::format("{} codewords lost, {} packets poisoned, {} links retrained, {} requests came again",
                     fabric.codewords_lost, fabric.packets_poisoned, fabric.links_retrained,
                     fabric.requests_repeated)});
  }
  return (total.model_ns == 0 ? "" : steps.text() + "\n") + table.text();
}

std::string table_text(const std::vector<Row>& rows, std::span<const TextColumn> columns) {
  const std::string alignment(columns.size(), 'r');
  TextTable table(alignment);
  std::vector<std::string> cells;
  for (const TextColumn& column : columns) cells.emplace_back(column.title);
  table.add(cells);
  for (const Row& row : rows) {
    cells.clear();
    for (const TextColumn& column : columns) {
      const auto found = std::ranges::find(row, column.name, &Row::value_type::first);
      cells.push_back(found == row.end() ? "-" : cell_text(found->second));
    }
    table.add(cells);
  }
  return table.text();
}

std::string report_text(const std::string& title, const Result& result, std::span<const TextColumn> columns) {
  return fmt::format("{}\n\n{}\n{}\n{}", title, table_text(result.tables.at("rows"), columns),
                     summary_text(result), stages_text(result));
}

std::string stages_text(const Result& result) {
  if (!result.latency_ns) return "";
  std::vector<std::pair<std::string_view, double>> stages;
  for (const PathRow& row : result.path) {
    auto known = std::find_if(stages.begin(), stages.end(),
                              [&](const auto& stage) { return stage.first == row.stage; });
    if (known == stages.end()) known = stages.insert(known, {row.stage, 0});
    known->second += row.ns;
  }
  TextTable table("lrl");
  table.add({"Stage", "Mean ns"});
  for (const auto& [stage, ns] : stages)
    table.add({std::string(stage), ns_text(ns), bar(ns / result.latency_ns->mean)});
  return table.text();
}

}  // namespace flitwise
