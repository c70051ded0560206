#include "testbench/formats/chakra_file.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "models/base/check.h"

namespace flitwise {
namespace {

using protozero::pbf_reader;
using protozero::tag_and_type;
constexpr auto kVarint = protozero::pbf_wire_type::varint;
constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;
constexpr auto kFixed32 = protozero::pbf_wire_type::fixed32;
constexpr auto kFixed64 = protozero::pbf_wire_type::fixed64;
constexpr std::uint64_t kLongestRecord = 1 << 24;
constexpr std::size_t kMostAttributes = 4096;

// A repeated number may be packed, or come alone.
void read_numbers(pbf_reader& message, std::vector<std::uint64_t>& numbers) {
  if (message.wire_type() == kVarint) return numbers.push_back(message.get_uint64());
  if (message.wire_type() != kDelimited) throw protozero::unknown_pbf_wire_type_exception();
  for (const std::uint64_t number : message.get_packed_uint64()) numbers.push_back(number);
}

ChakraNode::Value rounded_attribute(double real) {
  if (std::abs(real) < 0x1p63) return std::int64_t{std::llround(real)};
  return {};
}

void read_attribute(pbf_reader message, ChakraNode& node) {
  std::string name;
  std::optional<ChakraNode::Value> value;
  std::vector<std::uint64_t> flags;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, kDelimited):
        name = message.get_string();
        break;
      case tag_and_type(2, kDelimited):
        message.skip();
        break;
      case tag_and_type(3, kFixed64):
        value = rounded_attribute(message.get_double());
        break;
      case tag_and_type(5, kFixed32):
        value = rounded_attribute(message.get_float());
        break;
      case tag_and_type(7, kVarint):
      case tag_and_type(9, kVarint):
      case tag_and_type(11, kVarint):
      case tag_and_type(13, kVarint):
      case tag_and_type(27, kVarint):
        value = message.get_int64();
        break;
      case tag_and_type(15, kVarint):
      case tag_and_type(17, kVarint):
        value = message.get_sint64();
        break;
      case tag_and_type(19, kFixed32):
      case tag_and_type(23, kFixed32):
        value = message.tag() == 19 ? std::int64_t{message.get_fixed32()} : message.get_sfixed32();
        break;
      case tag_and_type(21, kFixed64):
      case tag_and_type(25, kFixed64):
        value = message.get_sfixed64();
        break;
      case tag_and_type(28, kDelimited):
        for (pbf_reader list = message.get_message(); list.next(1);) read_numbers(list, flags);
        value.emplace();
        break;
      case tag_and_type(29, kDelimited):
      case tag_and_type(31, kDelimited):
        value = message.get_string();
        break;
      default:
        value.emplace();
        message.skip();
    }
  }
  if (name == "involved_dim") node.leaves_out_a_dimension = std::ranges::count(flags, 0) != 0;
  if (!value) return;
  ChakraNode::Value& stored = node.attributes.try_emplace(std::move(name), *value).first->second;
  if (stored != *value) stored = {};
  if (node.attributes.size() > kMostAttributes) throw protozero::invalid_length_exception();
}

// Nothing for the layout of before October 2023, whose attributes are field 11.
std::optional<ChakraNode> read_node(pbf_reader message) {
  ChakraNode node;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case tag_and_type(1, kVarint):
        node.id = message.get_uint64();
        break;
      case tag_and_type(2, kDelimited):
        node.name = message.get_string();
        break;
      case tag_and_type(3, kVarint):
        node.type = message.get_uint64();
        break;
      case tag_and_type(4, kVarint):
      case tag_and_type(4, kDelimited):
        read_numbers(message, node.ctrl_deps);
        break;
      case tag_and_type(6, kVarint):
        node.start_us = message.get_uint64();
        break;
      case tag_and_type(5, kVarint):
      case tag_and_type(5, kDelimited):
        read_numbers(message, node.data_deps);
        break;
      case tag_and_type(7, kVarint):
        node.duration_us = message.get_uint64();
        break;
      case tag_and_type(8, kDelimited):
        if (pbf_reader inputs = message.get_message(); inputs.next(1, kDelimited))
          node.input_values = inputs.get_string();
        break;
      case tag_and_type(10, kDelimited):
        read_attribute(message.get_message(), node);
        break;
      case tag_and_type(11, kDelimited):
        return std::nullopt;
      default:
        message.skip();
    }
  }
  return node;
}

struct RankFile {
  std::string prefix;
  std::uint64_t rank;
};

std::optional<RankFile> parse_rank_file(const std::string& name) {
  const std::string plain = plain_name(name);
  if (!plain.ends_with(".et")) return std::nullopt;
  const std::string stem = name.substr(0, plain.size() - 3);
  const std::size_t dot = stem.rfind('.');
  RankFile file{stem.substr(0, dot), 0};
  const auto [end, error] = std::from_chars(stem.data() + (dot + 1), stem.data() + stem.size(), file.rank);
  const bool is_whole = dot != std::string::npos && error == std::errc() && end == stem.data() + stem.size();
  return is_whole ? std::optional(file) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> ChakraNode::number(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return std::nullopt;
  if (const auto* value = std::get_if<std::int64_t>(&found->second)) return *value;
  throw InputError(fmt::format("its {} is not one number", attribute));
}

std::uint64_t ChakraNode::comm_size(std::uint64_t most) const {
  const std::optional<std::int64_t> size = number("comm_size");
  if (!size) throw InputError("it communicates, but has no comm_size");
  if (static_cast<std::uint64_t>(*size) > most)
    throw InputError(fmt::format("comm_size, {}, is outside 0 to gpu.memory_bytes", *size));
  return *size;
}

std::optional<std::string> ChakraNode::group() const {
  std::optional<std::string> group;
  for (const char* attribute : {"pg_name", "comm_group"}) {
    const auto found = attributes.find(attribute);
    if (found == attributes.end()) continue;
    const auto* text = std::get_if<std::string>(&found->second);
    const std::string own = text != nullptr ? *text : std::to_string(number(attribute).value_or(0));
    if (group.value_or(own) != own) throw InputError("its pg_name and its comm_group differ");
    group = own;
  }
  return group;
}

ChakraFile::ChakraFile(const std::string& path) : input_(path) {
  if (input_.available().starts_with('{') &&
      input_.available().substr(0, 8).find('"') != std::string_view::npos)
    throw UnknownFormat(fmt::format(
        "{}: is JSON, such as PyTorch's host trace; convert it to a Chakra .et file", input_.name()));
  if (!read_record()) throw InputError(fmt::format("{}: is empty", input_.name()));
  try {
    for (pbf_reader metadata(record_); metadata.next(); metadata.skip()) {
      if (metadata.tag() <= 2 && metadata.wire_type() != kDelimited)
        refuse("is not the metadata that starts a Chakra trace");
    }
  } catch (const protozero::exception&) {
    refuse("is not the metadata that starts a Chakra trace");
  }
}

void ChakraFile::refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}: record {} {}", input_.name(), records_, problem));
}

// A varint of its length, then that many bytes.
bool ChakraFile::read_record() {
  if (input_.available().empty()) return false;
  ++records_;
  const auto append = [&](std::size_t bytes) {
    while (bytes != 0) {
      const std::string_view piece = input_.available().substr(0, bytes);
      if (piece.empty()) refuse("is cut short: the file is truncated, or is no Chakra trace");
      record_.append(piece);
      input_.consume(piece.size());
      bytes -= piece.size();
    }
  };
  record_.clear();
  do append(1);
  while (static_cast<unsigned char>(record_.back()) >= 0x80 && record_.size() < 5);
  record_.push_back('\0');
  const char* start = record_.data();
  const std::uint64_t length = protozero::decode_varint(&start, start + record_.size());
  if (length > kLongestRecord)
    refuse(fmt::format("is longer than the limit of {} MiB", kLongestRecord >> 20));
  record_.clear();
  append(length);
  return true;
}

std::optional<ChakraNode> ChakraFile::next() {
  if (!read_record()) return std::nullopt;
  try {
    if (std::optional<ChakraNode> node = read_node(pbf_reader(record_))) return node;
  } catch (const protozero::exception&) {
    refuse("is no Chakra node: the file is damaged, or is no Chakra trace");
  }
  refuse("has the layout of before October 2023; convert the trace again with a current Chakra");
}

std::uint64_t ChakraFile::count_nodes(std::uint64_t most) {
  std::uint64_t nodes = 0;
  while (nodes <= most && read_record()) ++nodes;
  return nodes;
}

std::string groups_beside(const std::string& rank_path) {
  const auto file = parse_rank_file(rank_path);
  return file ? file->prefix + ".json" : "";
}

std::map<std::uint64_t, std::string> find_chakra_files(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  const fs::path folder = is_folder ? fs::path(path) : fs::path(path).parent_path();
  std::string prefix = fs::path(path).filename();
  if (const auto file = parse_rank_file(prefix)) prefix = file->prefix;

  std::map<std::uint64_t, std::string> files;
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / ".", ignored))
    names.insert(entry.path().filename());
  for (const std::string& name : names) {
    const auto file = parse_rank_file(name);
    // An archive made on a Mac has a hidden companion beside each file.
    if (!file || (is_folder ? name.starts_with('.') : file->prefix != prefix && file->prefix + "." != prefix))
      continue;
    if (is_folder && !files.empty() && file->prefix != prefix)
      throw InputError(fmt::format("{}: holds the traces '{}' and '{}'; name one, as in {}", path, prefix,
                                   file->prefix, (folder / prefix).string()));
    if (is_folder) prefix = file->prefix;
    if (const auto [first, is_new] = files.emplace(file->rank, folder / name); !is_new)
      throw InputError(fmt::format("{} and {} are both rank {}", first->second, name, file->rank));
  }
  return files;
}

}  // namespace flitwise
