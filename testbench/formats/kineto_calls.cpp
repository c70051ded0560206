#include "testbench/formats/kineto_calls.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "models/base/check.h"
#include "models/base/ids.h"
#include "testbench/formats/quantity.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::uint64_t kMostElements = std::uint64_t{1} << 48;

// By the name of a ScalarType, or of its C++ type.
std::uint64_t element_bytes(std::string_view type) {
  static const std::map<std::string_view, std::uint64_t> sizes{{"byte", 1},
                                                               {"char", 1},
                                                               {"signed char", 1},
                                                               {"unsigned char", 1},
                                                               {"bool", 1},
                                                               {"short", 2},
                                                               {"short int", 2},
                                                               {"half", 2},
                                                               {"bfloat16", 2},
                                                               {"uint16", 2},
                                                               {"int", 4},
                                                               {"float", 4},
                                                               {"uint32", 4},
                                                               {"long", 8},
                                                               {"long int", 8},
                                                               {"double", 8},
                                                               {"uint64", 8},
                                                               {"complexfloat", 8},
                                                               {"complex<float>", 8},
                                                               {"complexdouble", 16},
                                                               {"complex<double>", 16}};
  const std::string name = lowered(type.starts_with("c10::") ? type.substr(5) : type);
  if (name.starts_with("float8") || name.starts_with("float4")) return 1;
  const auto found = sizes.find(name);
  if (found == sizes.end())
    throw InputError(fmt::format("a collective has elements of the unknown type {}", in_quotes(type)));
  return found->second;
}

std::uint64_t checked_elements(std::int64_t count) {
  if (count < 0 || static_cast<std::uint64_t>(count) > kMostElements)
    throw InputError(fmt::format("a collective has {} elements", count));
  return count;
}

std::string call_name(std::string_view name) {
  std::string plain = lowered(name);
  std::erase(plain, '_');
  return plain;
}

// The list is text, such as "[0, 8, 16]", and a long one has "..." in its middle.
std::vector<std::uint64_t> group_ranks(const boost::json::object& args) {
  std::vector<std::uint64_t> ranks;
  if (const auto* const list = args.if_contains("Process Group Ranks"); list != nullptr && list->is_array()) {
    for (const boost::json::value& rank : list->get_array())
      ranks.push_back(rank.is_int64() ? rank.get_int64() : UINT64_MAX);
  }
  bool is_cut = false;
  for (const std::string_view word : words_of(kineto_text(args, "Process Group Ranks"), "[], ")) {
    is_cut = is_cut || word == "...";
    if (!is_cut) ranks.push_back(parse_count(word));
  }
  if (!is_cut) return ranks;
  const std::int64_t size = kineto_number(args, "Group size").value_or(0);
  if (ranks.size() < 2 || size > kMaxGpus || size < std::ssize(ranks))
    throw InputError("the ranks of a process group are cut short, and its size does not tell the rest");
  while (std::ssize(ranks) < size) ranks.push_back(ranks.back() + ranks[1] - ranks[0]);
  return ranks;
}

// Of a tensor's dimensions, or of a list of tensors.
std::uint64_t elements_in(const boost::json::array& dims) {
  const bool is_list = !dims.empty() && dims.front().is_array();
  double count = is_list ? 0 : 1;
  for (const boost::json::value& each : dims) {
    if (is_list ? !each.is_array() : !each.is_int64() || each.get_int64() < 0)
      throw InputError("the Input Dims of a collective are no shape");
    count = is_list ? count + static_cast<double>(elements_in(each.get_array()))
                    : count * static_cast<double>(each.get_int64());
    count = std::min(count, 2.0 * kMostElements);
  }
  return checked_elements(static_cast<std::int64_t>(count));
}

}  // namespace

std::string_view kineto_text(const boost::json::object& object, std::string_view key) {
  const boost::json::value* const value = object.if_contains(key);
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : std::string_view();
}

std::optional<std::int64_t> kineto_number(const boost::json::object& object, std::string_view key) {
  const boost::json::value* const value = object.if_contains(key);
  if (value == nullptr) return std::nullopt;
  boost::system::error_code is_no_number;
  auto number = value->to_number<std::int64_t>(is_no_number);
  const std::string_view text = kineto_text(object, key);
  if (!is_no_number || std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc())
    return number;
  return std::nullopt;
}

std::optional<KinetoFile::Call> call_in_args(const boost::json::object& args) {
  const std::string_view name = kineto_text(args, "Collective name");
  const std::optional<std::int64_t> input = kineto_number(args, "In msg nelems");
  if (name.empty() || name == "wait" || !input) return std::nullopt;
  const std::uint64_t element = element_bytes(kineto_text(args, "dtype"));
  KinetoFile::Call call{call_name(name), element * checked_elements(*input),
                        element * checked_elements(kineto_number(args, "Out msg nelems").value_or(*input)),
                        std::string(kineto_text(args, "Process Group Name")), group_ranks(args)};
  call.peer = kineto_number(args, call.name == "send" ? "Dst Rank" : "Src Rank");
  call.group_size = kineto_number(args, "Group size");
  if (const std::string_view splits = kineto_text(args, "In split size");
      splits.find("...") == std::string_view::npos) {
    for (const std::string_view word : words_of(splits, "[], "))
      call.splits.push_back(std::min(kMostElements, parse_count(word)));
  }
  return call;
}

std::optional<KinetoFile::Call> call_in_shapes(std::string_view name, const boost::json::object& args) {
  const boost::json::value* const dims = args.if_contains("Input Dims");
  const boost::json::value* const types = args.if_contains("Input type");
  if (dims == nullptr || types == nullptr || !dims->is_array() || !types->is_array() ||
      dims->get_array().empty() || dims->get_array().size() != types->get_array().size())
    return std::nullopt;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; const boost::json::value& tensor : dims->get_array()) {
    const boost::json::value& type = types->get_array()[i++];
    if (!tensor.is_array() || !type.is_string() || type.get_string() == "TensorList") return std::nullopt;
    bytes = std::min(64 * kMostElements,
                     bytes + (elements_in(tensor.get_array()) * element_bytes(type.get_string())));
  }
  return KinetoFile::Call{call_name(name), bytes, bytes};
}

}  // namespace flitwise
