#include "cli/arguments/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "cli/arguments/values.hpp"
#include "cli/terminal/output.hpp"

namespace burro::cli {
namespace {

constexpr int help_column = 30;

// Shows no more than the placeholder between an option's names and its help.
class PlainFormatter : public CLI::Formatter {
 public:
  PlainFormatter() { column_width(help_column); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() == 0 || option->get_positional()
               ? ""
               : " " + option->get_type_name();
  }
};

std::string help_for(const Option& option) {
  std::string help = option.help;
  if (option.required && option.names.starts_with('-')) {
    help += " (required)";
  }
  if (!option.variable.empty()) {
    help += " [" + option.variable + "]";
  }
  return help;
}

const CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string help = help_for(option);
  CLI::Option* declared = option.placeholder.empty()
                              ? app.add_flag(option.names, help)
                              : app.add_option(option.names, CLI::callback_t(), help);
  if (option.repeats) {
    declared->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  }
  return declared->type_name(option.placeholder)->required(option.required)->take_all();
}

// A word that is another option's value, or follows "--", stays as it is.
std::vector<std::string> with_long_names(const std::deque<Option>& options,
                                         std::vector<std::string> words) {
  bool is_value = false;
  for (auto word = words.begin(); word != words.end() && (is_value || *word != "--"); ++word) {
    if (std::exchange(is_value, false) || !word->starts_with('-')) {
      continue;
    }
    for (const Option& option : options) {
      const std::vector<std::string> names = split_names(option.names);
      if (*word == option.one_dash_name || std::ranges::count(names, *word) > 0) {
        *word = *word == option.one_dash_name ? names.back() : *word;
        is_value = !option.placeholder.empty();
      }
    }
  }
  return words;
}

// Names the first only: what follows an unknown option is usually its value.
std::string explain_extras(std::vector<std::string> extras) {
  std::erase(extras, "--");
  const std::string& first = extras.at(0);
  return first.starts_with('-')
             ? fmt::format("'{}' is not an option", first)
             : fmt::format("'{}' is an argument too many (text with spaces needs quotes)", first);
}

}  // namespace

std::vector<std::vector<std::string>> sort_arguments(const std::string& command,
                                                     const std::string& summary,
                                                     const std::deque<Option>& options,
                                                     const std::vector<std::string>& arguments) {
  CLI::App app(summary, command);
  app.formatter(std::make_shared<PlainFormatter>());
  app.set_help_flag("-h,--help", "Print this help");
  std::vector<const CLI::Option*> declared;
  declared.reserve(options.size());
  for (const Option& option : options) {
    declared.push_back(declare(app, option));
  }
  const std::vector<std::string> words = with_long_names(options, arguments);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    throw HelpShown();
  } catch (const CLI::ExtrasError&) {
    throw UsageError(explain_extras(app.remaining()));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  std::vector<std::vector<std::string>> values;
  values.reserve(declared.size());
  for (const CLI::Option* option : declared) {
    values.push_back(option->results());
  }
  return values;
}

}  // namespace burro::cli
