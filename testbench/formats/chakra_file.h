// The files and records of an MLCommons Chakra execution trace, as far as they bear on the fabric.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "testbench/formats/input_file.h"

namespace flitwise {

struct ChakraNode {
  enum class Type : std::uint8_t {
    kInvalid,
    kMetadata,
    kLoad,
    kStore,
    kCompute,
    kSend,
    kReceive,
    kCollective
  };

  // Throws an InputError if the node has the attribute, and not as one number.
  std::optional<std::int64_t> number(const std::string& attribute) const;
  // Likewise if it lacks one of up to `most`.
  std::uint64_t comm_size(std::uint64_t most) const;
  // pg_name, or comm_group, which is STAGE's older name for it.
  std::optional<std::string> group() const;

  std::uint64_t id = 0;
  std::string name;
  std::uint64_t type = 0;
  std::uint64_t start_us = 0;
  std::uint64_t duration_us = 0;
  std::vector<std::uint64_t> data_deps;
  std::vector<std::uint64_t> ctrl_deps;
  std::string input_values;
  // Nothing stands for a value of another type, or for two that differ.
  using Value = std::variant<std::monostate, std::int64_t, std::string>;
  std::map<std::string, Value> attributes;
  bool leaves_out_a_dimension = false;  // by involved_dim
};

class ChakraFile {
 public:
  explicit ChakraFile(const std::string& path);

  // Throws an InputError for a damaged record.
  std::optional<ChakraNode> next();
  // Of those that are left, and no further than just past `most`.
  std::uint64_t count_nodes(std::uint64_t most);
  InputFile& input() { return input_; }

 private:
  bool read_record();
  [[noreturn]] void refuse(std::string_view problem) const;

  InputFile input_;
  std::string record_;
  std::uint64_t records_ = 0;
};

// PREFIX.json for the file PREFIX.RANK.et: where STAGE writes the process groups.
std::string groups_beside(const std::string& rank_path);

// By rank: the files PREFIX.RANK.et that belong to a folder, a prefix or one of them. Empty if there are
// none.
std::map<std::uint64_t, std::string> find_chakra_files(const std::string& path);

}  // namespace flitwise
