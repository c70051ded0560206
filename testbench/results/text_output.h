#pragma once

#include <string>

#include "testbench/results/result.h"

namespace flitwise {

// Counts, latency, throughput and link events.
std::string summary_text(const Result& result);

// The latency, stage by stage and hop by hop. Empty if nothing was measured.
std::string path_text(const Result& result);
// The sentence with which the summary begins, or nothing.
std::string limit_text(const Result& result);
// The model and the RTL side by side.
std::string rtl_fabric_text(const Result::RtlFabric& fabric);

// The same, summed over places.
std::string stages_text(const Result& result);

struct TextColumn {
  std::string_view name;  // of its cells
  std::string_view title;
};

std::string table_text(const std::vector<Row>& rows, std::span<const TextColumn> columns);

// The title, the result's rows, its summary and its stages.
std::string report_text(const std::string& title, const Result& result, std::span<const TextColumn> columns);

}  // namespace flitwise
