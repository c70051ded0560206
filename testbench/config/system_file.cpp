#include "testbench/config/system_file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "models/base/check.h"
#include "testbench/formats/input_file.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr auto kFileKeys = std::to_array<std::string_view>({"format", "base", "description", "evidence"});
constexpr auto kGrades = std::to_array<std::string_view>({"measured", "published", "sketch"});
constexpr auto kOrigins = std::to_array<std::string_view>({"published", "derived", "assumed", "fitted"});

// toml++ limits the nesting of brackets, but not that of a.b.c, which it follows by recursion.
constexpr std::size_t kMostPoints = 8192;

// Without those of ranges, such as gpu0..7.
std::size_t count_points(std::string_view text) {
  std::size_t points = 0;
  for (std::size_t at = text.find('.'); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_not_of('.', at);
    points += end == at + 1 ? 1 : 0;
    at = text.find('.', end);
  }
  return points;
}

bool is_among(std::string_view word, const auto& words) {
  return std::ranges::find(words, word) != words.end();
}

// As --set would spell it. What no setting takes, such as a date, keeps a name for the message.
std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::to_string(real->get());
  if (const auto* truth = node.as_boolean()) return fmt::to_string(truth->get());
  if (const auto* array = node.as_array()) {
    std::vector<std::string> items;
    for (const toml::node& item : *array) items.push_back(text_of(item));
    return fmt::format("[{}]", fmt::join(items, ","));
  }
  return node.is_table() ? "{...}" : "date or time";
}

bool is_section(const std::string& path) {
  const auto next = keys_by_name().lower_bound(path + '.');
  return next != keys_by_name().end() && next->first.starts_with(path + '.');
}

class FileParser {
 public:
  explicit FileParser(std::string name) : name_(std::move(name)) {}

  SystemFile parse(const toml::table& root) {
    // Another format may have other keys, so its number is the first thing to judge.
    if (const toml::node* format = root.get("format"); format != nullptr && text_of(*format) != "1") {
      refuse(*format, "format", fmt::format("{} is not known; allowed: 1", in_quotes(text_of(*format))));
    }
    file_.description = read_text(root, "description");
    file_.evidence = read_text(root, "evidence");
    if (!file_.evidence.empty() && !is_among(file_.evidence, kGrades)) {
      refuse(
          *root.get("evidence"), "evidence",
          fmt::format("{} is not a grade; allowed: {}", in_quotes(file_.evidence), fmt::join(kGrades, ", ")));
    }
    file_.base = read_text(root, "base");
    if (!file_.base.empty()) file_.base_where = where(*root.get("base"));
    for (const auto& [key, node] : root) {
      if (!is_among(key.str(), kFileKeys)) read_entry(std::string(key.str()), node);
    }
    return std::move(file_);
  }

 private:
  std::string where(const toml::node& node) const {
    return fmt::format("{}:{}", name_, node.source().begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, std::string_view key, std::string_view problem) const {
    throw InputError(fmt::format("{}: {}: {}", where(node), key, problem));
  }

  std::string read_text(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) return "";
    if (!node->is_string() || text_of(*node).empty()) refuse(*node, key, "needs a text in quotes, not empty");
    return text_of(*node);
  }

  void read_entry(const std::string& path, const toml::node& node) {
    const toml::table* table = node.as_table();
    if (table != nullptr && is_section(path)) {
      for (const auto& [key, child] : *table) {
        if (is_among(key.str(), kFileKeys)) refuse(child, key.str(), "belongs above the first [section]");
        read_entry(fmt::format("{}.{}", path, key.str()), child);
      }
      return;
    }
    refuse_misspelt_structure(path, node);
    if (path == "topology.links") refuse_bad_entries(path, table != nullptr ? table->get("value") : &node);
    Assignment given = table != nullptr ? read_with_origin(path, *table)
                                        : parse_assignment(path, text_of(node), where(node));
    const auto twin = std::ranges::find(file_.layer, given.key, &Assignment::key);
    if (twin != file_.layer.end()) refuse(node, path, fmt::format("is also given at {}", twin->where));
    file_.layer.push_back(std::move(given));
  }

  // A long list takes many lines, so an entry is judged where it stands.
  void refuse_bad_entries(const std::string& path, const toml::node* list) const {
    if (list == nullptr || !list->is_array()) return;
    for (const toml::node& entry : *list->as_array()) {
      try {
        setting_named(path).domain.parse(text_of(entry));
      } catch (const InputError& error) {
        refuse(entry, path, error.what());
      }
    }
  }

  void refuse_misspelt_structure(const std::string& path, const toml::node& node) const {
    if (keys_by_name().contains(path)) return;
    if (const auto file_keys = slips_of(path, {kFileKeys.begin(), kFileKeys.end()}); !file_keys.empty())
      refuse(node, path, "unknown key" + hint_at(file_keys));
    if (!node.is_table() || node.as_table()->contains("value")) return;
    std::vector<std::string> sections;
    for (const SettingKey& key : all_keys()) {
      const std::string name = key.name();
      sections.push_back(name.substr(0, name.rfind('.')));
    }
    const std::string hint = hint_at(slips_of(path, {sections.begin(), sections.end()}), "[", "]");
    refuse(node, path, "unknown section" + (hint.empty() ? "; flitwise settings lists them all" : hint));
  }

  Assignment read_with_origin(const std::string& path, const toml::table& table) const {
    const auto origin =
        std::ranges::find_if(kOrigins, [&](std::string_view name) { return table.contains(name); });
    if (!table.contains("value") || origin == kOrigins.end() || table.size() != 2) {
      refuse(table, path,
             fmt::format(R"(write a plain value, or {{ value = ..., ORIGIN = "why" }} with one of: {})",
                         fmt::join(kOrigins, ", ")));
    }
    Assignment given = parse_assignment(path, text_of(*table.get("value")), where(table));
    given.origin = *origin;
    given.note = read_text(table, *origin);
    return given;
  }

  std::string name_;
  SystemFile file_;
};

}  // namespace

std::string system_formats_hint(const std::string& name) {
  if (plain_name(name).ends_with(".toml")) return "";
  return ". The formats of a system are a preset's name and TOML. A workload (native, chakra, msccl, goal or "
         "htsim) goes after the system, as in: flitwise run hgx-h100 TRACE";
}

SystemFile parse_system_file(std::string_view text, const std::string& name) {
  if (count_points(text) > kMostPoints) {
    throw InputError(
        fmt::format("{}: may be nested too deeply: it has more than the limit of {} single points{}", name,
                    kMostPoints, system_formats_hint(name)));
  }
  try {
    const toml::table root = toml::parse(text);
    if (root.empty())
      throw InputError(fmt::format(R"({}: is empty; begin with a line such as base = "crossbar")", name));
    return FileParser(name).parse(root);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: not valid TOML (words and sizes need quotes): {}{}", name,
                                 error.source().begin.line, error.description(), system_formats_hint(name)));
  }
}

}  // namespace flitwise
