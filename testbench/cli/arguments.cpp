#include "testbench/cli/arguments.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstring>
#include <span>

#include "testbench/cli/commands.h"
#include "testbench/cli/host.h"
#include "testbench/cli/output_file.h"
#include "testbench/formats/suggest.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

CLI::Option* declare(CLI::App& app, const Option& option) {
  const bool is_positional = option.name[0] != '-';
  if (!is_positional && option.placeholder[0] == '\0')
    return app.add_flag(option.name)->description(option.help)->disable_flag_override();
  CLI::Option* const declared = app.add_option(option.name, CLI::callback_t{}, option.help);
  declared->type_name(option.placeholder)->default_str(option.default_text);
  if (std::string_view(option.name).ends_with("...") || std::string_view(option.placeholder).ends_with("..."))
    declared->expected(1, -1)->allow_extra_args()->take_all();
  return is_positional ? declared->required(!option.is_optional) : declared->take_all();
}

std::vector<std::string_view> spellings_of(const Command& command) {
  std::vector<std::string_view> spellings;
  for (const Option& option : command.options) {
    for (const std::string_view name : words_of(option.name, ",")) {
      if (name.starts_with('-')) spellings.push_back(name);
    }
  }
  return spellings;
}

std::optional<std::string> first_extra(const CLI::App& app) {
  std::vector<std::string> extras = app.remaining();
  std::erase(extras, "--");
  return extras.empty() ? std::nullopt : std::optional(extras.front());
}

// An option of another command is no slip.
[[noreturn]] void refuse_extra(const std::string& extra, const Command& command) {
  if (!extra.starts_with('-')) throw InputError(fmt::format("unexpected argument '{}'", extra));
  const std::string name = extra.substr(0, extra.find('='));
  std::vector<std::string_view> owners;
  for (const Command& other : commands()) {
    if (std::ranges::count(spellings_of(other), name) != 0) owners.emplace_back(other.name);
  }
  const std::string hint = owners.empty() ? hint_at(slips_of(name, spellings_of(command)), "'", "'")
                                          : fmt::format("; it belongs to {}", fmt::join(owners, ", "));
  throw InputError(fmt::format("unknown option '{}'{}", extra,
                               hint.empty() ? fmt::format("; see flitwise {} --help", command.name) : hint));
}

Arguments collect(const Command& command, const CLI::App& app) {
  if (const auto extra = first_extra(app)) refuse_extra(*extra, command);
  Arguments arguments;
  arguments.command = command.name;
  for (const Option& option : command.options) {
    const std::string key(key_of(option.name));
    const std::vector<std::string>& values = arguments.given[key] = app.get_option(key)->results();
    arguments.defaults[key] = option.default_text;
    const auto differing = std::ranges::adjacent_find(values, std::not_equal_to());
    if (option.repeats || differing == values.end()) continue;
    throw InputError(fmt::format("{} is given twice, as {} and {}, and takes one value",
                                 fmt::join(words_of(option.name, ","), " or "), in_quotes(differing[0]),
                                 in_quotes(differing[1])));
  }
  return arguments;
}

// Last word first, as CLI11 takes them. It would give any next word to an option whose count is left out.
std::vector<std::string> words_to_parse(std::span<const char* const> given, const std::vector<Command>& all) {
  std::vector<std::string> words(given.begin(), given.end());
  const auto command = std::ranges::find(all, words.empty() ? "" : words.front(), &Command::name);
  for (const Option& option : command == all.end() ? std::vector<Option>{} : command->options) {
    if (std::string_view(option.placeholder) != kOptionalCount) continue;
    const std::vector<std::string_view> spellings = words_of(option.name, ",");
    for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
      const bool has_count = i + 1 < words.size() && std::ranges::all_of(words[i + 1], is_digit);
      if (!has_count && std::ranges::count(spellings, words[i]) != 0)
        words[i] = fmt::format("{}=true", key_of(option.name));
    }
  }
  std::ranges::reverse(words);
  return words;
}

}  // namespace

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("%+,-./:=@_", c) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  CLI::App app("A cycle-level model of GPU scale-up fabrics", "flitwise");
  app.set_version_flag("--version", "flitwise " + version());
  app.allow_extras()->require_subcommand(0, 1);
  const std::vector<Command> all = commands();
  std::vector<std::string_view> names;
  for (const Command& command : all) {
    CLI::App* const sub = app.add_subcommand(command.name, command.help);
    sub->footer(std::string("Example:\n  ") + command.example);
    for (const Option& option : command.options) declare(*sub, option);
    names.emplace_back(command.name);
  }
  try {
    app.parse(words_to_parse({argv + 1, argv + argc}, all));
  } catch (const CLI::Success& request) {
    write_file("-", [&](std::ostream& out) { app.exit(request, out); });
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (const auto extra = first_extra(app)) {
    const std::string hint = hint_at(slips_of(*extra, names), "'", "'");
    throw InputError(
        fmt::format("unknown command '{}'{}", *extra,
                    hint.empty() ? fmt::format("; the commands are {}", fmt::join(names, ", ")) : hint));
  }
  for (const Command& command : all) {
    if (!app.got_subcommand(command.name)) continue;
    Arguments arguments = collect(command, *app.get_subcommand(command.name));
    arguments.line = arguments.program = shell_word(argv[0]);
    for (int i = 1; i < argc; ++i) arguments.line += " " + shell_word(argv[i]);
    return arguments;
  }
  throw InputError("no command given\n" + app.help());
}

}  // namespace flitwise
