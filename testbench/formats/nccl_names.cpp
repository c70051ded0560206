#include "testbench/formats/nccl_names.h"

#include "models/base/check.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

struct TypeName {
  std::string_view name;
  DataType type;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"fp32", DataType::kFp32},
    {"float", DataType::kFp32},
    {"bf16", DataType::kBf16},
    {"bfloat16", DataType::kBf16},
    {"fp16", DataType::kFp16},
    {"half", DataType::kFp16},
    {"fp64", DataType::kFp64},
    {"double", DataType::kFp64},
    {"f8e4m3", DataType::kFp8E4m3},
    {"f8e5m2", DataType::kFp8E5m2},
    {"int8", DataType::kInt8},
    {"uint8", DataType::kInt8},
    {"int32", DataType::kInt32},
    {"uint32", DataType::kInt32},
    {"int64", DataType::kInt64},
    {"uint64", DataType::kInt64},
});

std::string program_name(std::string_view path) { return lowered(path.substr(path.rfind('/') + 1)); }

}  // namespace

bool is_nccl_program(std::string_view name) { return program_name(name).find("_perf") != std::string::npos; }

std::optional<CollectiveKind> collective_named(std::string_view name) {
  const std::string program = program_name(name);
  const std::string wanted = bare_word(program.substr(0, program.find("_perf")));
  for (std::size_t kind = 0; kind < kCollectiveNames.size(); ++kind) {
    if (bare_word(kCollectiveNames.at(kind)) == wanted) return static_cast<CollectiveKind>(kind);
  }
  return std::nullopt;
}

CollectiveKind parse_collective(std::string_view name) {
  const std::optional<CollectiveKind> kind = collective_named(name);
  return kind ? *kind : static_cast<CollectiveKind>(parse_choice(name, kCollectiveNames));
}

DataType parse_element_type(std::string_view name) {
  if (lowered(name) == "all") throw InputError(std::string(kOneForARun));
  std::vector<std::string_view> names;
  for (const TypeName& each : kTypeNames) names.push_back(each.name);
  return kTypeNames.at(parse_choice(name, names)).type;
}

}  // namespace flitwise
